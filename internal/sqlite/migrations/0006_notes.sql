CREATE TABLE notes (
	scope        INTEGER NOT NULL REFERENCES scopes,
	id           INTEGER NOT NULL,
	namespace    TEXT NOT NULL,
	key          TEXT NOT NULL,
	conversation TEXT NOT NULL,    -- as sources name it; empty for the whole scope
	word         TEXT NOT NULL,    -- the key's first, by which a message finds it
	version      TEXT NOT NULL,
	agent        INTEGER NOT NULL,
	time         INTEGER NOT NULL,
	expires      INTEGER NOT NULL, -- 0 for never
	json         INTEGER NOT NULL, -- 1 if the value is the JSON of something other than a string
	value        BLOB NOT NULL,
	PRIMARY KEY (scope, id)
) STRICT;
CREATE UNIQUE INDEX notes_by_name ON notes (scope, namespace, key, conversation);
CREATE INDEX notes_by_word ON notes (scope, conversation, word);
CREATE INDEX notes_by_expiry ON notes (expires) WHERE expires > 0;

-- A note's tombstone has the time of its removal, and the keyed digest of its name.
CREATE INDEX note_tombstones ON tombstones (scope, digest) WHERE kind = 'note';
