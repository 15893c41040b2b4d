#!/usr/bin/env python3
"""Measure hamr's binary beside ONNX Runtime's int8 MiniLM with a flat FAISS index.

Prints each figure with its ratio and target, and fails if one is missed. Needs Linux
and Go, and installs its Python packages in the user's cache directory.
docs/speed.md gives the method.
"""

import argparse
import gc
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from measuring.bench import PAUSE, Bench
from measuring.packages import enter_venv
from measuring.report import percentile
from measuring.server import Hamr, connect
from measuring.upkeep import upkeep
from measuring.upstream import begin, chat, chunk


def encoder(b: Bench) -> None:
    lengths = {text: len(b.stack.ids(text)) for text in b.corpus.texts[:20_000]}
    by_length = {n: text for text, n in lengths.items()}
    short = [text for text, n in lengths.items() if n == 16]
    # Two texts have one pair of markers less together than apart.
    pairs = ((text, by_length.get(130 - n)) for text, n in lengths.items())
    long = [f"{first} {second}" for first, second in pairs if second]
    with b.store(0) as data, b.serve(data, threads=1) as hamr:
        for tokens, texts, target in (16, short, "≤ 0.7"), (128, long, "≤ 0.8"):
            if not texts:
                raise SystemExit(f"the case files have no text of {tokens} tokens")
            ours: list[float] = []
            theirs: list[float] = []
            source = cycle(texts)
            for _ in range(40):  # the first run of a burst refills the caches
                burst = list(islice(source, 6))
                ours += [hamr.time_embedding([text]) for text in burst][1:]
                theirs += [b.stack.time_embedding([text]) for text in burst][1:]
            times = median(ours) * 1e3, median(theirs) * 1e3
            b.report.row(f"Encoder, {tokens} tokens", "ms", *times, target)


def bulk(b: Bench) -> None:
    with (
        b.store(0) as first,
        b.store(0) as second,
        b.serve(first, threads=1) as one,
        b.serve(second, threads=2) as two,
    ):
        source, rounds = cycle(b.corpus.texts), []
        for _ in range(11):
            texts = list(islice(source, 128))
            tokens = sum(len(b.stack.ids(text)) for text in texts)
            times = [one.time_embedding(texts), two.time_embedding(texts)]
            times += [b.stack.time_embedding(texts, batch) for batch in (1, 8, 32)]
            rounds.append([tokens / seconds for seconds in times])
    on_one, on_two, *theirs = map(median, zip(*rounds))
    b.report.row("Bulk, one thread", "tokens/s", on_one, max(theirs), "≥ 1.3")
    b.report.row("Bulk, two threads beside one", "tokens/s", on_two, on_one, "≥ 1.8")


def turn(b: Bench) -> None:
    with b.store(1) as data, b.serve(data) as hamr:
        turns = b.turns(hamr)
        ours, theirs, blocks = [], [], 0
        for question, added, block in islice(turns, b.args.turns):
            time.sleep(PAUSE)  # hamr's work after a turn must not slow the stack
            ours.append(added * 1e3)
            theirs.append(b.stack.time_recall(question) * 1e3)
            blocks += block
        for p, target in (50, "≤ 0.5"), (95, "≤ 1"):
            times = percentile(ours, p), percentile(theirs, p)
            b.report.row(f"Added to a turn, p{p}", "ms", *times, target)
        b.report.row("Of those turns, with a block", "%", 100 * blocks / len(ours))
        b.report.row("Resident after them", "MB", hamr.megabytes(), target="≤ 400")

        phases: dict[str, Callable[[], None]] = {
            "stored": partial(hamr.upload, b.corpus.export()),
            "embedded": hamr.settle,
        }
        for name, work in phases.items():
            with ThreadPoolExecutor(1) as pool:
                running, ours = pool.submit(work), []
                while not ours or not running.done():
                    ours.append(next(turns)[1] * 1e3)
                running.result()
            name = f"Added while an import is {name}, p95 of {len(ours)} turns"
            b.report.row(
                name, "ms", percentile(ours, 95), percentile(theirs, 95), "≤ 2"
            )


def start(b: Bench) -> None:
    for times, seconds, megabytes in (0, "≤ 0.3", "≤ 80"), (1, "≤ 2", "≤ 400"):
        size, starts = b.size if times else "empty", []
        with b.store(times) as data:
            for _ in range(5):
                with b.serve(data) as hamr:
                    time.sleep(2)
                    sizes = hamr.megabytes(), hamr.megabytes("VmHWM")
                    starts.append((hamr.start_seconds, *sizes))
        took, resident, peak = map(median, zip(*starts))
        b.report.row(f"Start to first recall, {size}", "s", took, target=seconds)
        b.report.row(f"Resident 2 s later, {size}", "MB", resident, target=megabytes)
        b.report.row(f"At the most until then, {size}", "MB", peak, target=megabytes)


def tenfold(b: Bench) -> None:
    figures = []
    for times in 10, 1:
        with b.store(times) as data, b.serve(data) as hamr:
            added = [t[1] * 1e3 for t in islice(b.turns(hamr), b.args.turns // 2)]
            p50, p95 = percentile(added, 50), percentile(added, 95)
            figures.append([p50, p95, hamr.start_seconds, hamr.megabytes()])
    names = {"turn p50": "ms", "turn p95": "ms", "start": "s", "resident": "MB"}
    for (name, unit), large, small in zip(names.items(), *figures):
        b.report.row(f"Ten times the messages, {name}", unit, large, small, "≤ 10")


def relay(b: Bench) -> None:
    def stream(port: int, hamr: Hamr, streams: int, rounds: int) -> tuple[float, float]:
        """Send a chunk on every stream, read them all, and again: µs and CPU µs each."""
        replies, held = [], []
        for i in range(streams):
            ask = [{"role": "user", "content": f"Tell me story {i}."}]
            replies.append(begin(connect(port), ask)[1])
            held.append(b.upstream.held.get())
        word, times, cpu = chunk(" word"), [], hamr.cpu_seconds()
        for _ in range(rounds):
            began = time.perf_counter()
            for reply in held:
                reply.out.write(word)
            if not all(b" word" in reply.readline() for reply in replies):
                raise SystemExit("a stream broke")
            times.append(time.perf_counter() - began)
        cpu = hamr.cpu_seconds() - cpu
        for reply in held:
            reply.ended.set()
        if not all(b'"done": true' in reply.read() for reply in replies):
            raise SystemExit("a stream did not end")
        return median(times) / streams * 1e6, cpu / rounds / streams * 1e6

    with b.store(0) as data, b.serve(data) as hamr:
        direct = stream(b.upstream.server_port, hamr, 1, 5000)[0]
        delay = stream(hamr.port, hamr, 1, 5000)[0] - direct
        b.report.row("Delay of a chunk, one stream", "µs", delay, target="≤ 50")
        hamr.settle()
        cpu = stream(hamr.port, hamr, 500, 200)[1]
        b.report.row("CPU for a chunk, 500 open streams", "µs", cpu, target="≤ 50")


def idle(b: Bench) -> None:
    with b.store(1) as data, b.serve(data) as hamr:
        next(b.turns(hamr))
        hamr.settle()
        time.sleep(10)
        before = hamr.cpu_seconds()
        time.sleep(30)
        share = (hamr.cpu_seconds() - before) / 30 * 100
        b.report.row(f"Idle, {b.size}", "% of a core", share, target="≤ 0.1")


def flat(b: Bench) -> None:
    with b.store(1) as data, b.serve(data) as hamr:
        # Turns that are stored make the index grow, and would hide a leak.
        create = ["keys", "create", "default", "--read-only", f"--data-dir={data}"]
        key = subprocess.check_output([b.binary, *create], env=hamr.env, text=True)
        through, resident = connect(hamr.port), []
        shortest = sorted(b.corpus.questions, key=len)[:200]
        for question in islice(cycle(shortest), b.args.messages):
            ask = [{"role": "user", "content": question}]
            chat(b.upstream, through, ask, key.strip())
            resident.append(hamr.megabytes())
        tenth = max(len(resident) // 10, 1)
        last, first = median(resident[-tenth:]), median(resident[:tenth])
        name = f"Resident, last tenth of {len(resident):,} turns beside the first"
        b.report.row(name, "MB", last, first, "≤ 1.1")


PARTS = {
    p.__name__: p
    for p in (encoder, bulk, turn, start, tenfold, relay, idle, upkeep, flat)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", nargs="+", type=Path, help="case files, as hamr eval reads them")
    add("--only", action="append", choices=PARTS, help="a part to run (default: all)")
    add("--messages", type=int, default=100_000, help="the targets are for 100000")
    add("--turns", type=int, default=300, help="how many turns are timed")
    add("--store", type=Path, help="keep the filled data directory here, and reuse it")
    add("--binary", type=Path, help="the hamr to measure (default: build this one)")
    args = parser.parse_args()
    if args.messages < 1 or args.turns < 2:
        parser.error("--messages must be at least 1, and --turns at least 2")
    for path in [*args.cases, *filter(None, [args.binary])]:
        if not path.is_file():
            parser.error(f"{path} is no file")
    enter_venv()

    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # two for each stream
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args, Path(scratch))
        gc.freeze()  # or Python would walk the corpus in the middle of a timing
        for name in args.only or PARTS:
            PARTS[name](bench)
    return 1 if bench.report.missed else 0


if __name__ == "__main__":
    sys.exit(main())
