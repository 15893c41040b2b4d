"""What the measurements share: the binary, its stores, the stack and the upstream."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

from .corpus import Corpus
from .multiply import multiply
from .report import Report
from .server import Hamr, connect
from .stack import Stack
from .upstream import Message, Upstream, chat

ROOT = Path(__file__).resolve().parents[2]
PAUSE = 0.1  # seconds between turns


class Bench:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args, self.scratch = args, scratch
        self.corpus = Corpus(args.cases, args.messages)
        self.binary: Path = (args.binary or scratch / "hamr").resolve()
        if not args.binary:
            build = ["go", "build", "-o", str(self.binary), "./cmd/hamr"]
            env = {**os.environ, "CGO_ENABLED": "0"}
            subprocess.run(build, cwd=ROOT, env=env, check=True)
        self.stack, self.upstream = Stack(args.messages), Upstream()
        self.report = Report()
        self.size = f"{args.messages:,} messages"

    def serve(self, data: Path, threads: int = 0) -> Hamr:
        return Hamr(self.binary, data, self.upstream.server_port, threads)

    @cached_property
    def filled(self) -> Path:
        data: Path = (self.args.store or self.scratch / "filled").resolve()
        with self.serve(data) as hamr:
            have = hamr.call("/status")["messages"]
            if have not in (0, self.args.messages):
                raise SystemExit(f"{data} holds {have:,} messages; name a new folder")
            if not have:
                print(f"storing {self.size}, which takes minutes", file=sys.stderr)
                stored = enumerate(self.corpus.stored)
                named = ({"id": f"c{i}", "messages": c} for i, c in stored)
                while batch := list(islice(named, 200)):
                    hamr.call("/conversations", {"conversations": batch})
            hamr.settle()
        return data

    @contextmanager
    def store(self, times: int) -> Iterator[Path]:
        """A throwaway data directory that holds the corpus so many times."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            data = Path(folder, "data")
            if times:
                shutil.copytree(self.filled, data)
            if times > 1:
                multiply(data / "hamr.db", times)
            os.sync()
            yield data

    def turns(self, hamr: Hamr) -> Iterator[tuple[str, float, bool]]:
        """Chat on: each question, the time that hamr added, and if it gave a block."""
        through, direct = connect(hamr.port), connect(self.upstream.server_port)
        history: list[Message] = []
        for question, reply in zip(
            cycle(self.corpus.questions), cycle(self.corpus.texts)
        ):
            history = history if len(history) < 10 else []
            history.append({"role": "user", "content": question})
            self.upstream.reply = reply
            time.sleep(PAUSE)
            alone = chat(self.upstream, direct, history)
            added = chat(self.upstream, through, history) - alone
            yield question, added, self.upstream.prompt != question
            history.append({"role": "assistant", "content": reply})
