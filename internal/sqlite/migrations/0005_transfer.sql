-- What was removed, so that an older export cannot bring it back. Messages keep their nodes instead.
CREATE TABLE tombstones (
	scope  INTEGER NOT NULL REFERENCES scopes,
	id     INTEGER NOT NULL,
	kind   TEXT NOT NULL,
	time   INTEGER NOT NULL,
	digest BLOB NOT NULL,
	PRIMARY KEY (scope, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX tombstones_by_digest ON tombstones (scope, digest) WHERE kind = 'fact';
CREATE INDEX facts_by_digest ON memories (scope, digest) WHERE kind = 'fact';

-- The sources in the facets of facts and episodes, for those who have no index to ask.
CREATE TABLE sources (
	scope   INTEGER NOT NULL,
	message INTEGER NOT NULL,
	memory  INTEGER NOT NULL,
	PRIMARY KEY (scope, message, memory)
) STRICT, WITHOUT ROWID;
INSERT OR IGNORE INTO sources SELECT m.scope, s.value ->> 'id', m.id FROM memories m, json_each(m.facets, '$.sources') s WHERE m.kind IN ('fact', 'episode');

-- Unless 0, it names the export that the memory came from. That may yet bring what consolidation would make.
ALTER TABLE jobs ADD COLUMN restored INTEGER NOT NULL DEFAULT 0;
-- Until then an export is being restored, and consolidation leaves the scope alone.
ALTER TABLE scopes ADD COLUMN held_until INTEGER NOT NULL DEFAULT 0;
