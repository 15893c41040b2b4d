-- In both tables, message and reply are those of the turn, or 0 if it stored none. Erasing either deletes the row.

CREATE TABLE violations (
	scope   INTEGER NOT NULL REFERENCES scopes,
	id      INTEGER NOT NULL,
	time    INTEGER NOT NULL,
	receipt TEXT NOT NULL,
	message INTEGER NOT NULL,
	reply   INTEGER NOT NULL,
	kind    TEXT NOT NULL,
	rule    INTEGER NOT NULL, -- 0 for none
	note    INTEGER NOT NULL, -- 0 for none
	action  TEXT NOT NULL,
	text    TEXT NOT NULL,    -- a hook's own words
	PRIMARY KEY (scope, id)
) STRICT;

-- What a reply leaves for the prompt that follows it.
CREATE TABLE feedback (
	scope   INTEGER NOT NULL REFERENCES scopes,
	reply   INTEGER NOT NULL,
	receipt TEXT NOT NULL,
	message INTEGER NOT NULL,
	detail  TEXT NOT NULL, -- JSON: a count and notes' ids
	text    TEXT NOT NULL, -- JSON: hooks' own words; or empty
	PRIMARY KEY (scope, reply)
) STRICT;
