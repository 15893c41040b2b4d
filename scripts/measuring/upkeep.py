"""What the owner's occasional jobs cost: backups, exports, imports and forgetting."""

import os
import re
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from .bench import Bench
from .server import environment


def command(b: Bench, name: str, data: Path, *args: str | Path) -> Path:
    """Report the time and the peak memory of a command, and return its output."""
    output, peak = Path(tempfile.mkdtemp(dir=b.scratch), "output"), 0
    line = [b.binary, *args, f"--data-dir={data}", "--embedder=none"]
    os.sync()
    start = time.perf_counter()
    with output.open("w") as out, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            line, env=environment(data), stdout=out, stderr=errors
        )
        # The peak that wait4 gives starts from this script's own.
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
            time.sleep(0.01)
        if process.returncode:
            errors.seek(0)
            raise SystemExit(f"hamr {args[0]} failed: {errors.read()}")
    b.report.row(name, "s", time.perf_counter() - start)
    b.report.row("Its peak memory", "MB", peak * 1024 / 1e6)
    return output


def copies(b: Bench) -> None:
    with b.store(1) as data, b.store(0) as restored, b.store(0) as imported:
        folder = data.with_name("backups")
        b.report.row("The database", "MB", (data / "hamr.db").stat().st_size / 1e6)
        command(b, "`hamr backup`", data, "backup", folder)
        b.report.row("The backup", "MB", next(folder.iterdir()).stat().st_size / 1e6)
        command(b, "`hamr restore`", restored, "restore", folder, "--yes")
        export = command(b, "`hamr export`", data, "export")
        command(b, "`hamr import` of that export", imported, "import", export)


def documents(b: Bench) -> None:
    with b.store(0) as data:
        folder, texts = data.with_name("documents"), cycle(b.corpus.texts)
        folder.mkdir()
        for run in "`hamr import` of 1,000 documents", "Again, each one changed":
            for n in range(1000):
                parts = (" ".join(islice(texts, 2)) for _ in range(5))
                sections = (f"## Part {i}\n\n{p}\n\n" for i, p in enumerate(parts))
                (folder / f"{n}.md").write_text(f"# Page {n}\n\n" + "".join(sections))
            command(b, run, data, "import", folder)
        command(b, "Again, unchanged", data, "import", folder)


def forgetting(b: Bench) -> None:
    with b.store(1) as data, b.serve(data) as hamr:
        message = hamr.call("/memories?kind=message&limit=1")["memories"][0]["id"]
        steps = {
            "A preview of forgetting one message": (
                "/forget",
                {"ids": [message], "preview": True},
            ),
            "Forgetting it": ("/forget", {"ids": [message]}),
            "The next recall": ("/recall", {"query": b.corpus.questions[0]}),
        }
        for name, (path, body) in steps.items():
            start = time.perf_counter()
            hamr.call(path, body)
            b.report.row(name, "s", time.perf_counter() - start)


def upkeep(b: Bench) -> None:
    copies(b)
    documents(b)
    forgetting(b)
