// The replies of hamr's API, as far as the inspector reads them. /hamr/openapi.json has every field.
declare namespace Api {
  type Kind = "message" | "episode" | "fact" | "topic" | "document" | "note" | "rule";
  type Counts = Partial<Record<Kind, number>>;

  interface Memory {
    id: string;
    kind: Kind;
    text: string;
    author?: string;
    time: string;
    status: string;
    sources: { conversation: string; message: string; qualified?: string }[];
    importance: number;
    pinned: boolean;
    role?: string;
    name?: string;
    model?: string;
    partial?: boolean;
    expires?: string;
    title?: string;
    topic?: string;
    claim?: { subject?: string; attribute?: string; value?: string; entities?: { name?: string }[] };
    successor?: string;
    explicit?: boolean;
    agent?: boolean;
    imported?: boolean;
    excerpt?: string;
  }

  interface Detailed extends Memory {
    history: { time: string; what: string; by?: string; was?: string }[];
    quotes?: { memory: string; conversation: string; time: string; speaker: string; text: string }[];
  }

  interface Page {
    next?: string;
    total?: number;
  }

  interface Found extends Page {
    memories: Memory[];
  }

  interface Attributes {
    attributes: { name: string; current: number; outdated: number }[];
  }

  interface Conversation {
    id: string;
    title: string;
    start: string;
    end: string;
    messages: number;
    models?: string[];
    episodes?: { id: string; title: string; text: string }[];
  }

  interface Conversations extends Page {
    conversations: Conversation[];
    models: string[];
  }

  interface Note {
    id: string;
    namespace: string;
    key: string;
    value: unknown;
    text: string;
    version: string;
    time: string;
    conversation?: string;
    expires?: string;
    agent?: boolean;
  }

  interface Notes extends Page {
    notes: Note[];
  }

  interface Rule {
    id: string;
    kind: string;
    text: string;
    time: string;
    conversation?: string;
    chat?: boolean;
  }

  interface Rules {
    rules: Rule[];
  }

  interface Violation {
    id?: string;
    time: string;
    receipt: string;
    kind: string;
    action: string;
    rule?: string;
    text?: string;
    note_name?: string;
  }

  interface Violations extends Page {
    violations: Violation[];
  }

  interface Documents {
    documents: { id: string; title: string; sections: number; time: string }[];
  }

  interface Candidate {
    memory: string;
    space?: string;
    score: number;
    parts: Record<string, number>;
    recency: number;
    importance: number;
    verdict: string;
    reason?: string;
  }

  interface Explanation {
    gate?: Record<string, number>;
    candidates?: Candidate[];
    tokens: number;
    budget?: number;
    milliseconds: number;
    keywords_only?: boolean;
  }

  interface Receipt extends Explanation {
    id: string;
    time: string;
    block: string;
    outcome: string;
    typed?: string;
    message?: string;
    model?: string;
    recap?: string;
    fold?: { messages: number; tokens: number; kept: number; window: number };
    skipped?: string;
    unstored?: string;
    replayed?: number;
    dropped_earlier?: boolean;
    repeated?: boolean;
    erased?: boolean;
    memories?: Record<string, Memory>;
    drift?: number;
    violations?: Violation[];
    hooks?: { hook: number; event: string; error?: string }[];
    unchecked?: boolean;
    left_out?: number;
    calls?: ToolCall[];
  }

  interface ToolCall {
    name: string;
    ids?: string[];
    failed?: boolean;
  }

  interface Receipts extends Page {
    receipts: Receipt[];
  }

  interface Recalled {
    results: Memory[];
    block: string;
    explanation: Explanation;
  }

  interface Vertex {
    id: string;
    kind: "self" | "entity" | "topic";
    name: string;
    type?: string;
    aliases?: string[];
    memories?: string[];
  }

  interface Graph {
    nodes: Vertex[];
    edges: { from: string; to: string; label?: string }[];
  }

  interface Status {
    ready: boolean;
    notice?: string;
    advice?: string[];
    bypassed?: Record<string, number>;
    messages: number;
    episodes: number;
    facts: number;
    topics: number;
    documents: number;
    notes: number;
    rules: number;
    jobs: Record<string, number>;
    failures?: Record<string, number>;
    backup?: { newest?: string; error?: string; failures: number };
    upstream?: { url: string; error?: string };
    memory_model?: {
      model: string;
      state: string;
      notice?: string;
      pending: number;
      failed: number;
      causes?: Record<string, number>;
    };
  }

  interface Scope {
    user: string;
    space: string;
  }

  interface User {
    name: string;
    display_name?: string;
    identities?: string[];
    spaces: { name: string; story: boolean; messages: number; right?: string; last_turn?: string }[];
  }

  interface Caller {
    kind: "user" | "front-end" | "admin";
    key?: string;
    read_only: boolean;
    locked: boolean;
  }

  interface Users {
    caller: Caller;
    users: User[];
    current: Scope;
  }

  type Selection = { ids: string[] } | { conversation: string } | { query: string } | { all: "space" | "user" };

  interface Forgetting {
    counts: Counts;
    memories: Memory[];
    left?: Record<string, string>;
    selected?: string[];
    remaining?: { count: number; words: string[] };
    pending?: string;
  }

  interface Progress {
    done: number;
    total: number;
    formats?: string[];
    conversations: number;
    stored?: Counts;
    skipped: number;
    problems?: { name: string; cause: string }[];
    damaged?: number;
    users?: string[];
    notes?: string[];
    finished?: boolean;
    error?: string;
  }
}
