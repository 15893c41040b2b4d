package cli

import (
	"context"
	"net/http"
	"time"

	"hamr/internal/engine"
	"hamr/internal/server"
	"hamr/internal/settings"
)

// shutDown lets the replies under way finish, and their turns be stored.
func shutDown(ctx context.Context, web *http.Server, life *server.Lifecycle, e *engine.Engine, s settings.Shutdown) {
	life.Leave()
	if ctx.Err() != nil { // else it has failed, and nobody is sent here
		time.Sleep(s.Delay)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Patience)
	defer cancel()
	slow := time.AfterFunc(300*time.Millisecond, func() {
		e.Log.Info("stopping once replies have finished and turns are stored; a second signal stops at once", "patience", s.Patience.String())
	})
	defer slow.Stop()
	if web.Shutdown(ctx) != nil {
		web.Close()
		life.Wait() // they store what they have
	}
	e.Drain(ctx)
}
