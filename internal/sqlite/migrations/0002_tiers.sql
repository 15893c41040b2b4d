-- Digests are keyed with this.
CREATE TABLE secret (key BLOB NOT NULL) STRICT;
INSERT INTO secret VALUES (randomblob(32));
UPDATE memories SET digest = keyed(digest, (SELECT key FROM secret));

ALTER TABLE scopes ADD COLUMN story INTEGER NOT NULL DEFAULT 0;

ALTER TABLE memories ADD COLUMN expires INTEGER NOT NULL DEFAULT 0; -- 0 for never
ALTER TABLE memories ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;  -- 0 if its text is whole
ALTER TABLE memories ADD COLUMN facets TEXT NOT NULL DEFAULT '{}';  -- JSON: sources, claim, marks and history
CREATE INDEX memories_expiring ON memories (expires) WHERE expires > 0;
CREATE INDEX memories_erased ON memories (scope, digest, status) WHERE erased > 0;

-- Save for 'embed', a job's "queued" is the position of the change log at which it was last asked for.
-- The log gains the kinds 'revised', 'erased' and 'story'.
INSERT INTO jobs (scope, kind, subject, queued) SELECT scope, 'consolidate', id, 0 FROM memories;
