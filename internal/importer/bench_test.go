package importer

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var (
	exportBytes = flag.Int("bytes", 20e6, "size of the benchmark's export")
	exportPath  = flag.String("write", "", "only write the benchmark's export, to this file")
)

// BenchmarkChatGPT imports an export of which about two thirds are the messages' text.
func BenchmarkChatGPT(b *testing.B) {
	path := *exportPath
	if path == "" {
		path = filepath.Join(b.TempDir(), "conversations.json")
	}
	f, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	if err := writeExport(f, *exportBytes); err != nil {
		b.Fatal(err)
	}
	if *exportPath != "" {
		b.Skip("wrote", path)
	}
	b.SetBytes(int64(*exportBytes))
	for b.Loop() {
		if report, err := Run(b.Context(), newEngine(b), []Input{{Name: path}}, Options{Scope: home}); err != nil || report.Damaged > 0 {
			b.Fatal(report, err)
		}
	}
}

func writeExport(w io.Writer, size int) error {
	type M = map[string]any
	random, out := rand.New(rand.NewPCG(1, 2)), bufio.NewWriter(w)
	words := strings.Fields(`the of and to a in is that it for you with on as this can be are your or if not garden recipe train letter
		budget function error table window river sister winter contract lesson engine paint doctor ticket method value market because
		should would about first every after before between small large early better simple usually perhaps however check write plan`)
	prose := func(bytes int) string {
		var text strings.Builder
		for text.Len() < bytes {
			text.WriteString(words[random.IntN(len(words))] + []string{". ", ", ", ".\n\n", " "}[min(3, random.IntN(30))])
		}
		return text.String()
	}
	id := func() string { return fmt.Sprintf("%016x-%016x", random.Uint64(), random.Uint64()) }
	for at, joint := 1.67e9, "["; size > 0; at, joint = at+3000, "," {
		mapping, parent, next := M{}, "", id()
		for i := range 2 + 2*random.IntN(12) {
			role, bytes, this := "user", 20+random.IntN(400), next
			if next = id(); i%2 == 1 {
				role, bytes = "assistant", 200+random.IntN(3600)
			}
			mapping[this], parent = M{"id": this, "parent": parent, "children": []string{next}, "message": M{
				"id": this, "author": M{"role": role, "name": nil, "metadata": M{}}, "create_time": at + float64(30*i), "update_time": nil,
				"content": M{"content_type": "text", "parts": []string{prose(bytes)}}, "status": "finished_successfully", "recipient": "all",
				"metadata": M{"model_slug": "gpt-4o", "request_id": id()},
			}}, this
		}
		data, err := json.Marshal(M{"id": id(), "title": prose(20), "create_time": at, "current_node": parent, "mapping": mapping})
		if err != nil {
			return err
		}
		n, _ := fmt.Fprintf(out, "%s%s", joint, data)
		size -= n
	}
	fmt.Fprint(out, "]")
	return out.Flush()
}
