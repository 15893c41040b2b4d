// Package settings declares each setting once. Its flag, variable, default,
// help and line in the reference all come from that declaration.
package settings

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"hamr/internal/access"
	"hamr/internal/backup"
	"hamr/internal/embed"
	"hamr/internal/facts"
	"hamr/internal/govern"
	"hamr/internal/mcp"
	"hamr/internal/memory"
	"hamr/internal/proxy"
	"hamr/internal/recall"
	"hamr/internal/refine"
)

// Settings are the checked values.
type Settings struct {
	Listen          string
	Upstream        *url.URL
	UpstreamKey     string
	TLSCert, TLSKey string
	Database        string // PostgreSQL's URL, with its password; empty for SQLite
	DataDir         string
	Embedder        string
	Reranker        string
	Zone            *time.Location
	Recall          recall.Options
	Guard           access.Guard
	Scope           memory.Scope
	User            string // as it was named, also where the space is shared
	Reads           []string
	Chats           proxy.Options
	Refine          refine.Options
	KeepSecrets     bool
	Backup          backup.Options
	Hooks           []govern.Hook
	hook            govern.Hook // what each has unless its URL says otherwise
	Agents          mcp.Options
	Ontology        *facts.Ontology // nil for the built-in one
	Retention       time.Duration
	Without         []memory.Kind
	CacheSize       int64
	JSONLog         bool
	Shutdown        Shutdown
}

// Group is a set of settings that a command takes.
type Group int

// The groups.
const (
	Store    Group = 1 << iota // where memory is
	Models                     // the embedder and the reranker
	Upstream                   // the model server
	Recall                     // what goes into a block
	Scope                      // whose memory
	Agents                     // what agents may do
	Backups                    // where backups are, and their secrets
	Keeping                    // how new ones are made and kept
	Trial                      // for measuring
	Server                     // a command with these also reads .env and the aliases
)

type setting struct {
	group   Group
	flag    string
	value   string // what the flag takes, in capitals
	initial string
	aliases []string // the Ollama Memory Proxy's variables
	help    string
	parse   func(s *Settings, value string) error
}

func (s setting) variable() string {
	return "HAMR_" + strings.ToUpper(strings.ReplaceAll(s.flag, "-", "_"))
}

// What a flag takes that needs no value, and those whose values are never shown.
const (
	switchValue = "bool"
	secretValue = "SECRET"
	hooksValue  = "URL,..."
)

const (
	defaultHost = "127.0.0.1"
	defaultPort = "11435"
)

// table is in the order of parsing: the upstream is compared with the address.
var table = slices.Concat(mainTable, backupTable)

var mainTable = []setting{
	{
		Server, "listen", "HOST:PORT", defaultHost + ":" + defaultPort, []string{"PROXY_HOST", "PROXY_PORT"},
		"The address that clients connect to", parseListen,
	},
	{
		Upstream, "upstream", "URL", "http://127.0.0.1:11434", []string{"OLLAMA_BASE_URL"},
		"The model server: Ollama, llama.cpp or any that speaks OpenAI's API", parseUpstream,
	},
	{
		Upstream, "upstream-key", secretValue, "", nil,
		"The model server's API key, for hamr's own calls and for requests that bring none", parseUpstreamKey,
	},
	{
		Store, "data-dir", "DIR", "", []string{"MEMORY_STORAGE_PATH"},
		"Where memory is kept; by default, the system's place for user data", parseDataDir,
	},
	{
		Store, "database", "URL", "", nil,
		"A PostgreSQL database to keep memory in, as postgres://USER:PASSWORD@HOST/NAME; by default, SQLite in the data directory", parseDatabase,
	},
	{
		Models, "embedder", "NAME", embed.Default, []string{"EMBEDDING_MODEL"},
		"The model that finds memories by meaning: a name on the Hugging Face hub, a folder, upstream:MODEL, or none for keywords only",
		func(s *Settings, v string) error { s.Embedder = ExpandHome(v); return embed.CheckName(s.Embedder) },
	},
	{
		Models, "reranker", "NAME", embed.None, nil,
		"A cross-encoder that reads the best matches again, such as ms-marco-MiniLM-L6-v2: a name on the hub, or a folder",
		func(s *Settings, v string) error { s.Reranker = ExpandHome(v); return embed.CheckReranker(s.Reranker) },
	},
	{
		Models, "ontology", "FILE", "", nil,
		"Further entity types, relations, attributes and examples for picking facts", parseOntology,
	},
	{
		Recall, "timezone", "ZONE", "", nil,
		"Where \"yesterday\" begins and ends, such as Asia/Tokyo or +09:00; by default, the system's zone", parseZone,
	},
	{
		Recall, "budget", "TOKENS", "1000", nil,
		"The most that memory may add to a message",
		func(s *Settings, v string) error { return parseCount(&s.Recall.Budget, v, 0) },
	},
	{
		Recall, "top-k", "N", "", []string{"SEARCH_TOP_K"},
		"The most memories in a block",
		func(s *Settings, v string) error { return parseCount(&s.Recall.TopK, v, 1) },
	},
	{
		Recall, "min-similarity", "X", "", []string{"SIMILARITY_THRESHOLD"},
		"The least cosine, from 0 to 1, of a memory in a block", parseSimilarity,
	},
	{
		Server, "context", "TOKENS", "", nil,
		"The model's window, for requests that set none; by default, hamr asks the upstream",
		func(s *Settings, v string) error { return parseCount(&s.Chats.Context, v, 1) },
	},
	{
		Server, "no-fold", switchValue, "", nil, "Leave a chat that outgrows the model's window to the upstream, which cuts or refuses it",
		func(s *Settings, v string) error { return parseSwitch(&s.Chats.NoFold, v) },
	},
	{
		Server, "patterns", "FILE", "", nil,
		"Further patterns for side tasks and for text that is not the person's own", parsePatterns,
	},
	{
		Server, "cloud", switchValue, "", nil, "Send memories to Ollama's cloud models too",
		func(s *Settings, v string) error { return parseSwitch(&s.Chats.Cloud, v) },
	},
	{
		Server, "tools", switchValue, "", nil, "Offer models that can call tools ones to recall, remember and keep notes, and run their calls",
		func(s *Settings, v string) error { return parseSwitch(&s.Chats.Tools, v) },
	},
	{
		Server, "hook-timeout", "DURATION", "2s", nil, "How long each call of a hook may take",
		func(s *Settings, v string) error { return parseHookOption(&s.hook, "timeout", v) },
	},
	{
		Server, "hook-fail", "MODE", "open", nil, "When a hook fails: open lets the chat go on, and closed refuses the request",
		func(s *Settings, v string) error { return parseHookOption(&s.hook, "fail", v) },
	},
	{
		Server, "hook", hooksValue, "", nil, "Programs that are asked before each chat request and after its reply", parseHooks,
	},
	{
		Server, "memory-model", "NAME", refine.None, nil,
		"A model of the upstream's that rewrites summaries and checks facts while it is loaded and idle, or auto for the one last chatted with",
		func(s *Settings, v string) error { s.Refine.Model = v; return nil },
	},
	{
		Server, "idle", "DURATION", "3m", nil, "How long the upstream must have been idle before the memory model is used",
		func(s *Settings, v string) error { return parseWait(&s.Refine.Idle, v) },
	},
	{
		Server, "keep-secrets", switchValue, "", nil, "Store passwords, keys and tokens as they were said",
		func(s *Settings, v string) error { return parseSwitch(&s.KeepSecrets, v) },
	},
	{
		Server, "retention", "AGE", "", nil,
		"Forget messages, and what was made from them, at this age, such as 90d or 12h; by default, never", parseRetention,
	},
	{
		Server, "webui-secret", secretValue, "", nil,
		"Open WebUI's FORWARD_USER_INFO_HEADER_JWT_SECRET, to verify its users",
		func(s *Settings, v string) error { s.Guard.WebUISecret = v; return nil },
	},
	{
		Server, "trust", "CIDR,...", "", nil,
		"The peers that need no key and may name any user, or none; by default, loopback unless it forwards for others", parseTrust,
	},
	{
		Server, "lock", switchValue, "", nil, "Ask trusted peers too for a key, on all routes under /hamr/",
		func(s *Settings, v string) error { return parseSwitch(&s.Guard.Lock, v) },
	},
	{
		Server, "front-end-commands", switchValue, "", nil, "Take chat commands from those who chat through a front end's key",
		func(s *Settings, v string) error { return parseSwitch(&s.Chats.FrontEndCommands, v) },
	},
	{
		Server, "rate-limit", "N", "", nil, "The most chats, recalls and writes that a user may make in a minute",
		func(s *Settings, v string) error { return parseCount(&s.Guard.Limits.PerMinute, v, 1) },
	},
	{
		Server, "storage-limit", "SIZE", "", nil, "The most text that a user may have stored, such as 20MB", parseStorageLimit,
	},
	{
		Server, "tls-cert", "FILE", "", nil, "Serve HTTPS with this certificate and its chain, in PEM",
		func(s *Settings, v string) error { s.TLSCert = ExpandHome(v); return nil },
	},
	{
		Server, "tls-key", "FILE", "", nil, "The certificate's private key, in PEM",
		func(s *Settings, v string) error { s.TLSKey = ExpandHome(v); return nil },
	},
	{
		Server, "allow-host", "NAME,...", "", nil,
		"Further host names under which hamr may be reached; * stands for any characters", parseHosts,
	},
	{
		Server, "allow-origin", "ORIGIN,...", "", nil,
		"Further origins whose pages may chat through hamr; * stands for any characters", parseOrigins,
	},
	{
		Server, "cache-size", "SIZE", "1GB", nil, "The memory that indexes may take; the least recently used make room", parseCacheSize,
	},
	{
		Server, "log-format", "FORMAT", "text", nil, "text, or json for one record a line", parseLogFormat,
	},
	{
		Server, "shutdown-delay", "DURATION", "0s", nil, "How long requests are still taken after a signal, while readiness fails",
		func(s *Settings, v string) error { return parseWait(&s.Shutdown.Delay, v) },
	},
	{
		Server, "shutdown-patience", "DURATION", "25s", nil, "How long replies may then take to finish, and their turns to be stored",
		func(s *Settings, v string) error { return parseWait(&s.Shutdown.Patience, v) },
	},
	{
		Agents, "agents-forget-all", switchValue, "", nil,
		"Let agents forget any memory, and overwrite or delete any note; by default, only what agents wrote",
		func(s *Settings, v string) error { return parseSwitch(&s.Agents.ForgetAll, v) },
	},
	{
		Trial, "without", "TIER,...", "", nil, "Tiers to switch off: facts, episodes or topics", parseTiers,
	},
	{
		Scope, "user", "NAME", memory.DefaultUser, nil, "Whose memory",
		func(s *Settings, v string) (err error) {
			s.User = v
			s.Scope, err = memory.NewScope(v, memory.DefaultSpace)
			return err
		},
	},
	{
		Scope, "space", "NAME", memory.DefaultSpace, nil, "Which of that user's memories, or a shared space, as @NAME",
		func(s *Settings, v string) (err error) { s.Scope, err = memory.NewScope(s.User, v); return err },
	},
	{
		Scope, "read", "@NAME,...", "", nil, "Shared spaces to recall from beside that memory",
		func(s *Settings, v string) (err error) { s.Reads, err = memory.ParseReads(v); return err },
	},
}
