-- A key is looked up before any scope is known.
CREATE TABLE api_keys (
	id        TEXT PRIMARY KEY, -- the start of the key, which is no secret
	hash      TEXT NOT NULL,    -- SHA-256 of all of it
	kind      TEXT NOT NULL,    -- 'user', 'front-end' or 'admin'
	user      TEXT NOT NULL,    -- empty unless it is a user's
	read_only INTEGER NOT NULL,
	label     TEXT NOT NULL,
	created   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

ALTER TABLE notes ADD COLUMN chat INTEGER NOT NULL DEFAULT 0; -- 1 if a chat's command or model wrote it
