package api

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hamr/internal/lang"
)

const maxInputs = 2048 // as OpenAI's

type embeddingRequest struct {
	_          struct{} `additionalProperties:"true"`
	Input      texts    `json:"input"`
	Model      string   `json:"model,omitempty" doc:"Ignored: hamr's embedder answers"`
	Format     string   `json:"encoding_format,omitempty" enum:"float,base64" doc:"By default, float"`
	Dimensions int      `json:"dimensions,omitempty" doc:"Must be the embedder's own"`
}

// texts is a string or an array of them.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*t = texts{""}
		return json.Unmarshal(data, &(*t)[0])
	}
	if json.Unmarshal(data, (*[]string)(t)) != nil {
		return errors.New("input must be text, not token ids")
	}
	return nil
}

func (texts) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Description: fmt.Sprintf("A text, or up to %d of them", maxInputs),
		OneOf:       []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeArray, Items: &huma.Schema{}}},
	}
}

type embeddingList struct {
	Object string      `json:"object" doc:"Always list"`
	Data   []embedding `json:"data" nullable:"false" doc:"One for each text"`
	Model  string      `json:"model" doc:"The embedder's name"`
	Usage  usage       `json:"usage" doc:"Estimates"`
}

type embedding struct {
	Object    string `json:"object" doc:"Always embedding"`
	Index     int    `json:"index" doc:"Its text's place in the input, from 0"`
	Embedding any    `json:"embedding" doc:"Numbers, or their little-endian float32 bytes in base64"`
}

type usage struct {
	Prompt int `json:"prompt_tokens" doc:"Of all the texts"`
	Total  int `json:"total_tokens" doc:"The same"`
}

func (a *api) embed(ctx context.Context, in *body[embeddingRequest]) (*body[embeddingList], error) {
	inputs := in.Body.Input
	if len(inputs) == 0 || len(inputs) > maxInputs {
		return nil, invalid(http.StatusUnprocessableEntity, "body.input", fmt.Sprintf("expected 1 to %d texts", maxInputs))
	}
	out := embeddingList{Object: "list", Model: a.engine.EmbedderName}
	for i, text := range inputs {
		if err := checkSize(fmt.Sprintf("body.input[%d]", i), text); err != nil {
			return nil, err
		}
		out.Usage.Prompt += lang.Tokens(text)
	}
	out.Usage.Total = out.Usage.Prompt
	vectors, err := a.engine.Embed(ctx, inputs)
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	if want := in.Body.Dimensions; want != 0 && want != len(vectors[0]) {
		return nil, invalid(http.StatusUnprocessableEntity, "body.dimensions", fmt.Sprintf("the embedder has %d", len(vectors[0])))
	}
	for i, v := range vectors {
		e := embedding{Object: "embedding", Index: i, Embedding: v}
		if in.Body.Format == "base64" {
			e.Embedding, _ = binary.Append(nil, binary.LittleEndian, v) // JSON gives bytes in base64
		}
		out.Data = append(out.Data, e)
	}
	return &body[embeddingList]{out}, nil
}
