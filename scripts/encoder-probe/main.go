// Encoder-probe lets scripts/encoder-compare.py call hamr's encoder. It loads
// the model in the working directory, prints the name of its kernels, and then
// answers each JSON request on standard input with one line.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"time"

	"hamr/internal/bert"
	"hamr/internal/simd"
)

type request struct {
	Text string `json:"text"`
	Runs int    `json:"runs"` // how often to embed the text; 0 only tokenises it
}

type reply struct {
	IDs     []int32   `json:"ids"`
	Vector  []float32 `json:"vector"`
	Seconds []float64 `json:"seconds"` // of each run
}

func main() {
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	encoder, err := bert.Load(os.DirFS("."))
	if err != nil {
		return err
	}
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for err = out.Encode(simd.Name()); err == nil; {
		var req request
		if err := in.Decode(&req); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r := reply{IDs: encoder.Tokens(req.Text)}
		for range req.Runs {
			start := time.Now()
			r.Vector = encoder.Embed(req.Text)
			r.Seconds = append(r.Seconds, time.Since(start).Seconds())
		}
		err = out.Encode(r)
	}
	return err
}
