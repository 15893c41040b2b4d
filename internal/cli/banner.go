package cli

import (
	"bytes"
	"fmt"
	"io"
	"net/netip"
	"slices"

	"hamr/internal/embed"
	"hamr/internal/settings"
	"hamr/internal/simd"
	"hamr/internal/upstream"
)

// banner tells the owner where a server is, and what it has found.
func banner(to io.Writer, s *settings.Settings, address netip.AddrPort, up *upstream.Server, probe error, missing []model) {
	out := new(bytes.Buffer) // in a JSON log, one write is one record
	defer func() { _, _ = out.WriteTo(to) }()
	upstreamLine := up.String() + " (answers)"
	if probe != nil {
		upstreamLine = "not answering: " + probe.Error()
	}
	embedderLine := fmt.Sprintf("%s (%s kernels)", s.Embedder, simd.Name())
	switch {
	case s.Embedder == embed.None:
		embedderLine = "none: recall is by keyword only"
	case len(missing) > 0 && missing[0].remote():
		embedderLine = s.Embedder
	case len(missing) > 0 && missing[0].role == "embedder":
		embedderLine = s.Embedder + " (no intact copy is downloaded yet; recall is by keyword until one is)"
	}
	local := netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
	if local.Addr().IsUnspecified() {
		local = netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), address.Port())
	}
	fmt.Fprintf(out, `hamr %s
  Ollama clients  %s
  OpenAI clients  %[2]s/v1
  inspector       %[2]s/hamr/
  MCP             %[2]s/hamr/mcp
  upstream        %s
  data            %s
  embedder        %s
`, version(), s.Scheme()+"://"+local.String(), upstreamLine, s.Place(), embedderLine)
	if s.Reranker != embed.None {
		fmt.Fprintf(out, "  reranker        %s\n", s.Reranker)
	}
	for _, h := range s.Hooks {
		fmt.Fprintf(out, "  hook %-10d %s\n", h.Number, h)
	}
	remote := func(p netip.Prefix) bool { return !p.Addr().IsLoopback() }
	if !address.Addr().Unmap().IsLoopback() && !slices.ContainsFunc(s.Guard.Trust.Peers, remote) {
		fmt.Fprintf(out, "  note            listening on %s, but other machines need a key (\"hamr keys create USER\") until --trust names them\n", s.Listen)
	}
}
