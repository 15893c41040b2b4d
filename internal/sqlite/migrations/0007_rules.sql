CREATE TABLE rules (
	scope        INTEGER NOT NULL REFERENCES scopes,
	id           INTEGER NOT NULL,
	conversation TEXT NOT NULL,    -- as sources name it; empty for the whole scope
	kind         TEXT NOT NULL,
	chat         INTEGER NOT NULL, -- 1 if a chat command set it
	time         INTEGER NOT NULL,
	text         TEXT NOT NULL,
	PRIMARY KEY (scope, id)
) STRICT;
CREATE INDEX rules_by_conversation ON rules (scope, conversation);

-- A rule's tombstone has the time of its removal, and the keyed digest of what it said.
CREATE INDEX rule_tombstones ON tombstones (scope, digest) WHERE kind = 'rule';
