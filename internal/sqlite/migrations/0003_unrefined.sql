-- What the memory model has yet to do. Unlike a job, it needs no process to have known of that model.
CREATE INDEX memories_unrefined ON memories (coalesce(facets ->> '$.setback.tries', 0), time DESC, scope, id, coalesce(facets ->> '$.setback.cause', ''))
	WHERE kind IN ('episode', 'fact') AND status = 'current' AND facets ->> 'refined' IS NULL AND facets ->> 'own' IS NULL;
