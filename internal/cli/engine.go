package cli

import (
	"io"
	"os"
	"path/filepath"
	"time"

	"hamr/internal/engine"
	"hamr/internal/govern"
	"hamr/internal/hub"
	"hamr/internal/memory"
	"hamr/internal/settings"
)

func newEngine(store memory.Store, s *settings.Settings, log io.Writer) *engine.Engine {
	var hooks govern.All
	for _, h := range s.Hooks {
		hooks = append(hooks, h)
	}
	return engine.New(store, engine.Config{
		EmbedderName: s.Embedder, Recall: s.Recall, KeepSecrets: s.KeepSecrets, Now: func() time.Time { return time.Now().In(s.Zone) },
		Ontology: s.Ontology, CacheDir: cacheDir(), Retention: s.Retention, Without: s.Without, Hooks: hooks,
		CacheSize: s.CacheSize, Log: loggerOn(log),
	})
}

// cacheDir is beside the downloaded models, or empty if there is no such place.
func cacheDir() string {
	client, err := hub.New(os.Getenv)
	if err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(client.Dir()), "classifiers")
}
