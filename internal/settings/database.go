package settings

import "hamr/internal/postgres"

func parseDatabase(s *Settings, v string) (err error) {
	s.Database = v
	if v != "" {
		_, err = postgres.Name(v)
	}
	return err
}

// Place says where memory is kept, in words that may be printed.
func (s *Settings) Place() string {
	if name, err := postgres.Name(s.Database); err == nil {
		return name
	}
	return s.DataDir
}
