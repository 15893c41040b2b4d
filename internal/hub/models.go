package hub

// A Model is a set of files at one commit of a repository on the hub.
type Model struct {
	Repo     string // "owner/name"
	Revision string // a commit hash, which also names the snapshot in the hub's cache
	Files    []File
}

// A File pins the content of one file.
type File struct {
	Path string // slash-separated, from the root of the repository
	Hash string // in lower-case hex: its SHA-256, or with 40 digits its name in git
	Size int64  // bytes
}

// MiniLM is the default embedder, all-MiniLM-L6-v2.
var MiniLM = Model{
	Repo:     "sentence-transformers/all-MiniLM-L6-v2",
	Revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
	Files: []File{
		{"config.json", "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41", 612},
		{"sentence_bert_config.json", "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7", 53},
		{"1_Pooling/config.json", "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23", 190},
		{"tokenizer.json", "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037", 466247},
		{"model.safetensors", "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db", 90868376},
	},
}

// Multilingual is the embedder suggested for other languages than English.
var Multilingual = Model{
	Repo:     "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
	Revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
	Files: []File{
		{"config.json", "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e", 645},
		{"sentence_bert_config.json", "70f4448f31320443fe3557cacea5abf2dcc4915dda8c80646bec9f3bb0aa5a1f", 53},
		{"1_Pooling/config.json", "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23", 190},
		{"tokenizer.json", "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8", 9081518},
		{"model.safetensors", "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b", 470641600},
	},
}

// Reranker is the cross-encoder that hamr is tested with.
var Reranker = Model{
	Repo:     "cross-encoder/ms-marco-MiniLM-L6-v2",
	Revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
	Files: []File{
		{"config.json", "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc", 794},
		{"tokenizer_config.json", "a5c2e5a7b1a29a0702cd28c08a399b5ecc110c263009d17f7e3b415f25905fd8", 1330},
		{"tokenizer.json", "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66", 711396},
		{"model.safetensors", "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae", 90870598},
	},
}

// Pinned returns the model in repo, if it is one of the above.
func Pinned(repo string) (Model, bool) {
	for _, m := range []Model{MiniLM, Multilingual, Reranker} {
		if m.Repo == repo {
			return m, true
		}
	}
	return Model{}, false
}
