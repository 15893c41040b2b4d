"""Real messages and questions, taken from case files."""

import gzip
import json
import random
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

LENGTH = 300  # characters of a message

Conversation = list[dict[str, str]]  # each message's role, content and maybe time


def histories(path: Path) -> list[Any]:
    data = path.read_bytes()
    try:
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        found = [json.loads(line) for line in data.splitlines() if line.strip()]
        if all("conversations" in h and "questions" in h for h in found):
            return found
    except (ValueError, TypeError, EOFError) as error:
        raise SystemExit(f"{path} is no case file: {error}") from None
    raise SystemExit(f"{path} is no case file: a line lacks conversations or questions")


def pieces(conversations: list[Any]) -> Iterator[Conversation]:
    """The start of every message, then its next piece, and so on; each text once."""
    seen = {""}
    for start in count(0, LENGTH):
        more = False
        for conversation in conversations:
            piece = []
            for m in conversation["messages"]:
                text = m["content"][start : start + LENGTH].strip()
                more = more or len(m["content"]) > start + LENGTH
                if text not in seen and m["role"] in ("user", "assistant"):
                    seen.add(text)
                    when = {"time": m["time"]} if m.get("time") else {}
                    piece.append({"role": m["role"], "content": text, **when})
            if piece:
                yield piece
        if not more:
            return


def take(source: Iterator[Conversation], messages: int) -> list[Conversation]:
    taken = []
    for conversation in source:
        taken.append(conversation[:messages])
        messages -= len(taken[-1])
        if not messages:
            return taken
    raise SystemExit(
        f"the case files are {messages:,} messages short; lower --messages"
    )


class Corpus:
    """Messages to store, a tenth as many to import, and questions in a fixed order."""

    def __init__(self, files: list[Path], messages: int) -> None:
        cases = [history for file in files for history in histories(file)]
        source = pieces([c for history in cases for c in history["conversations"]])
        self.stored = take(source, messages)
        self.imported = take(source, max(messages // 10, 1))
        self.texts = [m["content"] for c in self.stored for m in c]
        asked = (q["text"][:LENGTH] for h in cases for q in h["questions"])
        self.questions = list(dict.fromkeys(asked))
        if not self.questions:
            raise SystemExit("the case files have no questions")
        random.Random(1).shuffle(self.texts)
        random.Random(1).shuffle(self.questions)

    def export(self) -> bytes:
        """The messages to import, as Claude would export them."""

        def message(m: dict[str, str]) -> dict[str, str | None]:
            sender = "human" if m["role"] == "user" else "assistant"
            return {"sender": sender, "text": m["content"], "created_at": m.get("time")}

        chats = [
            {"uuid": f"imported-{i}", "chat_messages": list(map(message, c))}
            for i, c in enumerate(self.imported)
        ]
        return json.dumps(chats).encode()
