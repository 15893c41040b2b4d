"""A store many times as large as one that hamr filled, without the hours of embedding."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

IDS = {"id", "successor", "topic", "by"}  # the members of facets that name a memory


def shifted(value: Any, shift: int, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: shifted(v, shift, key) for key, v in value.items()}
    if isinstance(value, list):
        return [shifted(v, shift) for v in value]
    return value + shift if name in IDS else value


def facets(text: str, shift: int) -> str:
    return json.dumps(shifted(json.loads(text), shift), separators=(",", ":"))


def digest(old: bytes, shift: int) -> bytes:
    """Under its old digest, recall would pass over a message as a repetition."""
    return hashlib.sha256(b"%d%s" % (shift, old)).digest()[: len(old)]


# The column by which each table's first copy is known, and what a further copy changes.
TABLES = {
    "conversations": ("id", {"id": "id + :shift", "key": "key || '-' || :shift"}),
    "memories": (
        "id",
        {
            "id": "id + :shift",
            "conversation": "conversation + :shift * (conversation > 0)",
            "parent": "parent + :shift * (parent > 0)",
            "digest": "digest(digest, :shift)",
            "facets": "facets(facets, :shift)",
        },
    ),
    "vectors": ("memory", {"memory": "memory + :shift"}),
    "sources": ("memory", {"message": "message + :shift", "memory": "memory + :shift"}),
}


def multiply(database: Path, times: int) -> None:
    """Repeat all that the one scope holds, with its vectors, facts and episodes."""
    with closing(sqlite3.connect(database)) as db, db:
        db.create_function("facets", 2, facets)
        db.create_function("digest", 2, digest)
        (first,) = db.execute("SELECT min(id) FROM conversations").fetchone()
        (last,) = db.execute("SELECT last_id FROM scopes").fetchone()
        span = last - first + 1
        for table, (key, changed) in TABLES.items():
            columns = db.execute("SELECT name FROM pragma_table_info(?)", [table])
            values = ", ".join(changed.get(name, name) for (name,) in columns)
            db.executemany(
                f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {key} <= :last",
                ({"shift": span * n, "last": last} for n in range(1, times)),
            )
        db.execute("UPDATE scopes SET last_id = ?", [last + span * (times - 1)])
