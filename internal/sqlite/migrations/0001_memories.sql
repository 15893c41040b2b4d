-- Every key begins with the scope. Times are microseconds since 1970, UTC.

CREATE TABLE scopes (
	scope       INTEGER PRIMARY KEY,
	user        TEXT NOT NULL,
	space       TEXT NOT NULL,
	-- Ids count up from a random start, so that an id from one scope finds nothing in another.
	last_id     INTEGER NOT NULL,
	last_change INTEGER NOT NULL DEFAULT 0,
	UNIQUE (user, space)
) STRICT;

CREATE TABLE conversations (
	scope INTEGER NOT NULL REFERENCES scopes,
	id    INTEGER NOT NULL,
	key   TEXT, -- the caller's own id
	PRIMARY KEY (scope, id)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX conversations_by_key ON conversations (scope, key) WHERE key IS NOT NULL;

-- One table for every tier, so that listing, indexing, the change log and receipts treat them alike.
CREATE TABLE memories (
	scope        INTEGER NOT NULL REFERENCES scopes,
	id           INTEGER NOT NULL,
	kind         TEXT NOT NULL,
	time         INTEGER NOT NULL,
	status       TEXT NOT NULL,
	importance   REAL NOT NULL,
	conversation INTEGER NOT NULL, -- 0 for none
	parent       INTEGER NOT NULL, -- 0 for none
	key          TEXT,             -- the caller's own id
	role         TEXT NOT NULL,
	name         TEXT NOT NULL,
	model        TEXT NOT NULL,
	partial      INTEGER NOT NULL,
	digest       BLOB NOT NULL,
	text         TEXT NOT NULL,    -- last, so that reading other columns never walks a long text
	PRIMARY KEY (scope, id)
) STRICT;
CREATE INDEX memories_by_kind ON memories (scope, kind, id);
CREATE INDEX memories_by_conversation ON memories (scope, conversation, id);
CREATE UNIQUE INDEX memories_by_key ON memories (scope, conversation, key) WHERE key IS NOT NULL;

-- A memory has a row here, an 'embed' job, or both.
CREATE TABLE vectors (
	scope    INTEGER NOT NULL,
	memory   INTEGER NOT NULL,
	embedder TEXT NOT NULL,
	scales   BLOB NOT NULL, -- a little-endian float32 for each passage
	data     BLOB NOT NULL, -- the passages' int8 values, one passage after another
	PRIMARY KEY (scope, memory),
	FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
) STRICT;
CREATE INDEX vectors_by_embedder ON vectors (embedder);

CREATE TABLE jobs (
	scope        INTEGER NOT NULL REFERENCES scopes,
	kind         TEXT NOT NULL,
	subject      INTEGER NOT NULL, -- for 'embed', a memory
	queued       INTEGER NOT NULL, -- the newest job goes first
	leased_until INTEGER NOT NULL DEFAULT 0,
	PRIMARY KEY (scope, kind, subject)
) STRICT, WITHOUT ROWID;
CREATE INDEX jobs_by_age ON jobs (kind, queued);

-- Ids only, never text. A position is taken from scopes.last_change in the same transaction.
CREATE TABLE changes (
	scope    INTEGER NOT NULL REFERENCES scopes,
	position INTEGER NOT NULL,
	kind     TEXT NOT NULL, -- 'stored', 'embedded' or 'status'
	subject  INTEGER NOT NULL,
	PRIMARY KEY (scope, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE receipts (
	scope   INTEGER NOT NULL REFERENCES scopes,
	id      TEXT NOT NULL,
	time    INTEGER NOT NULL,
	message INTEGER NOT NULL, -- the user's message; 0 if none was stored
	fresh   INTEGER NOT NULL, -- 1 if the blocks of earlier messages were dropped
	block   TEXT NOT NULL,
	detail  TEXT NOT NULL,    -- JSON: scores and verdicts by memory id, no chat text
	PRIMARY KEY (scope, id)
) STRICT;
CREATE INDEX receipts_by_message ON receipts (scope, message) WHERE block != '' OR fresh;

-- Which memories each block quotes, so that erasing a memory can reach every copy.
CREATE TABLE quotes (
	scope   INTEGER NOT NULL,
	memory  INTEGER NOT NULL,
	receipt TEXT NOT NULL,
	PRIMARY KEY (scope, memory, receipt)
) STRICT, WITHOUT ROWID;
CREATE INDEX quotes_by_receipt ON quotes (scope, receipt);
