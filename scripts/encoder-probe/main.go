// Encoder-probe lets scripts/encoder-compare.py call hamr's encoder. It loads
// the model in the working directory, prints the name of its kernels, and then
// answers each JSON request on standard input with one line. With the argument
// "cross", the model is a cross-encoder.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"slices"

	"hamr/internal/bert"
	"hamr/internal/simd"
)

type request struct {
	Query string `json:"query"` // for a cross-encoder
	Text  string `json:"text"`
	Run   bool   `json:"run"` // else the text is only tokenised
}

type reply struct {
	IDs    []int32   `json:"ids"`
	Vector []float32 `json:"vector"` // or a cross-encoder's one logit
}

func main() {
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func load() (tokens func(request) []int32, run func(request) []float32, err error) {
	if slices.Contains(os.Args[1:], "cross") {
		x, err := bert.LoadCross(os.DirFS("."))
		return func(r request) []int32 { return x.Tokens(r.Query, r.Text) },
			func(r request) []float32 { return []float32{x.Score(r.Query, r.Text)} }, err
	}
	e, err := bert.Load(os.DirFS("."))
	return func(r request) []int32 { return e.Tokens(r.Text) }, func(r request) []float32 { return e.Embed(r.Text) }, err
}

func serve() error {
	tokens, run, err := load()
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
		r := reply{IDs: tokens(req)}
		if req.Run {
			r.Vector = run(req)
		}
		err = out.Encode(r)
	}
	return err
}
