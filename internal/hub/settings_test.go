package hub_test

import (
	"errors"
	"maps"
	"net/http"
	"testing"

	"hamr/internal/hub"
)

type env = map[string]string

func TestFindsHubCache(t *testing.T) {
	for dir, vars := range map[string]env{
		".cache/huggingface/hub": {"XDG_CACHE_HOME": ""},
		"cache/huggingface/hub":  {},
		"tilde/hub":              {"HF_HOME": "~/tilde"},
		"variable/hub":           {"HF_HOME": "${HOME}/variable"},
		"old":                    {"HUGGINGFACE_HUB_CACHE": "~/old", "HF_HOME": "~/other"},
		"new":                    {"HF_HUB_CACHE": "~/new", "HUGGINGFACE_HUB_CACHE": "~/old"},
	} {
		t.Run(dir, func(t *testing.T) {
			f := newFixture(t, status(http.StatusNotFound))
			maps.Copy(f.env, vars)
			f.write(dir+"/"+snapshot+weightsPath, weights)
			f.wantWeights(f.client().Cached(model))
			f.wantRequests("Range")
		})
	}
}

func TestOffline(t *testing.T) {
	for name, value := range (env{"HF_HUB_OFFLINE": "1", "TRANSFORMERS_OFFLINE": "Yes"}) {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, serve(weights))
			f.env[name] = value
			_, err := f.fetch()
			if !errors.Is(err, hub.ErrOffline) {
				t.Errorf("error = %v, want ErrOffline", err)
			}
			wantError(t, err, name)

			f.write(hubFile, weights)
			f.wantWeights(f.fetch())
			f.wantRequests("Range")
		})
	}
}

func TestToken(t *testing.T) {
	for name, tc := range map[string]struct {
		vars env
		want string
	}{
		"variable":     {env{"HF_TOKEN": "new", "HUGGING_FACE_HUB_TOKEN": "old"}, "Bearer new"},
		"old variable": {env{"HUGGING_FACE_HUB_TOKEN": "old"}, "Bearer old"},
		"login":        {env{}, "Bearer saved"},
		"named file":   {env{"HF_TOKEN_PATH": "~/secret"}, "Bearer named"},
		"none":         {env{"HF_HOME": "~/empty"}, ""},
		"disabled":     {env{"HF_TOKEN": "new", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "ON"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, serve(weights))
			f.write("cache/huggingface/token", []byte("saved\n"))
			f.write("secret", []byte("named"))
			maps.Copy(f.env, tc.vars)
			f.wantWeights(f.fetch())
			f.wantRequests("Authorization", tc.want)
		})
	}
}

func TestHarmlessSettings(t *testing.T) {
	f := newFixture(t, serve(weights))
	maps.Copy(f.env, env{"HF_HUB_ETAG_TIMEOUT": "1500000000000", "HF_HUB_DOWNLOAD_TIMEOUT": "inf", "HF_HUB_OFFLINE": "0"})
	f.wantWeights(f.fetch())
	f.wantRequests("Range", "")
}

func TestBadSettingsAreNamed(t *testing.T) {
	for name, values := range map[string][]string{
		"HF_ENDPOINT":             {"mirror.example", "ftp://mirror.example", "http://", "http://a b"},
		"HF_HUB_ETAG_TIMEOUT":     {"10s"},
		"HF_HUB_DOWNLOAD_TIMEOUT": {"0", "-1", "NaN"},
	} {
		for _, value := range values {
			_, err := hub.New(func(key string) string { return env{name: value}[key] })
			wantError(t, err, name)
		}
	}
}
