-- Only users who have a display name or a link have a row.
CREATE TABLE users (
	user         TEXT PRIMARY KEY,
	display_name TEXT NOT NULL,
	linked_to    TEXT NOT NULL -- the user whose memory this name leads to; empty for its own
) STRICT, WITHOUT ROWID;

CREATE INDEX receipts_by_time ON receipts (scope, time, id, message);
