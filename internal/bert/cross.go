package bert

import (
	"cmp"
	"io/fs"
	"math"

	"hamr/internal/simd"
)

// CrossEncoder is a BertForSequenceClassification with one label. It is safe
// for concurrent use, and no call waits for another.
type CrossEncoder struct {
	config      config
	tokenizer   *tokenizer
	transformer *transformer
	pooler      *simd.Linear
	classifier  []float32
	bias        []float32 // of the one label
}

// LoadCross is [Load] for a cross-encoder.
func LoadCross(files fs.FS) (*CrossEncoder, error) {
	x, err := describeCross(files)
	if err != nil {
		return nil, err
	}
	err = readWeights(files, x.config, func(w weights) {
		x.transformer = w.transformer()
		x.pooler = w.linear(w.root+"pooler.dense", w.width, w.width)
		x.classifier, x.bias = w.vector("classifier.weight", 1, w.width), w.vector("classifier.bias", 1)
	})
	if err != nil {
		return nil, err
	}
	return x, nil
}

// CheckCross returns any error that LoadCross would meet before it opens [WeightsFile].
func CheckCross(files fs.FS) error {
	_, err := describeCross(files)
	return err
}

// describeCross returns a CrossEncoder without its weights.
func describeCross(files fs.FS) (x *CrossEncoder, err error) {
	x = new(CrossEncoder)
	if x.config, err = loadConfig(files); err != nil {
		return nil, err
	}
	model := readJSON(files, configFile)
	model.require("architectures", `["BertForSequenceClassification"]`)
	model.integer("type_vocab_size", 2, math.MaxInt32)
	if len(model.Get("id2label").Map()) != 1 {
		model.failf("unsupported: id2label is %.80s, not one label", model.show("id2label"))
	}
	if err := cmp.Or(model.err, checkModules(files, "Transformer")); err != nil {
		return nil, err
	}
	if x.tokenizer, err = loadTokenizer(files, x.config); err != nil {
		return nil, err
	}
	return x, x.tokenizer.pairErr
}

// Tokens returns the ids that Score feeds to the model. Of two texts that are
// too long together, the longer is cut first.
func (x *CrossEncoder) Tokens(query, passage string) []int32 {
	ids, _ := x.tokenizer.pair(query, passage)
	return ids
}

// Score returns the logit that passage answers query, computed on the calling
// goroutine.
func (x *CrossEncoder) Score(query, passage string) float32 {
	ids, second := x.tokenizer.pair(query, passage)
	state := x.transformer.forward(ids, second, 1, poolings["cls"], func() {})
	var input simd.Quantized
	input.Fill(state, len(state))
	x.pooler.Apply(state, &input)
	logit := x.bias[0]
	for i, v := range state {
		logit += x.classifier[i] * float32(math.Tanh(float64(v)))
	}
	return logit
}
