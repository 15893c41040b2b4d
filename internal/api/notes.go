package api

import "github.com/danielgtaylor/huma/v2"

func (a *api) noteRoutes(huma.API) {}
