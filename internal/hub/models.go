package hub

// A Model is a set of files at one commit of a repository on the hub.
type Model struct {
	Repo     string // "owner/name"
	Revision string // a commit hash, which also names the snapshot in the hub's cache
	Files    []File
}

// A File pins the content of one file. The hub's own ETags are not a
// substitute: they are git hashes for small files, and mirrors change them.
type File struct {
	Path   string // slash-separated, from the root of the repository
	SHA256 string // lower-case hex
	Size   int64  // bytes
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
