#!/usr/bin/env python3
"""Compare hamr's encoder with Hugging Face's tokenizer and ONNX Runtime.

Prints how the token ids agree, the cosines to the fp32 model, and the time on
one thread beside the int8 model. Fails if hamr misses a requirement. Needs Go,
and installs its Python packages in the user's cache directory.
"""

import argparse
import base64
import importlib
import json
import math
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
GOLDEN = ROOT / "internal/bert/testdata/golden.jsonl"
PACKAGES = ["onnxruntime==1.32.0", "tokenizers==1.0.0", "huggingface_hub==2.8.0"]
MODEL = (
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
)
ONNX = ("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
MODEL_FILES = [
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config.json",
    "model.safetensors",
    "tokenizer.json",
]
MAX_TOKENS = 256
SENTENCE = "My name is Alice and I work at Google in the London office. "  # 14 tokens


def enter_venv() -> None:
    """Start again under a Python that has PACKAGES, unless this is it."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = cache / "hamr/encoder-venv"
    if Path(sys.prefix).resolve() == home.resolve():
        return
    python = home / "bin/python"
    if not python.exists():
        venv.create(home, with_pip=True)
    pip = [python, "-m", "pip", "--disable-pip-version-check"]
    subprocess.run([*map(str, pip), "install", "--quiet", *PACKAGES], check=True)
    os.execv(python, [str(python), *sys.argv])


def download(model: tuple[str, str], file: str) -> Path:
    hub = importlib.import_module("huggingface_hub")
    return Path(hub.hf_hub_download(model[0], file, revision=model[1]))


class Reference:
    """The reference tokenizer and one ONNX model, on one thread."""

    def __init__(self, file: str) -> None:
        tokenizers = importlib.import_module("tokenizers")
        path = download(MODEL, "tokenizer.json")
        tokenizer = tokenizers.Tokenizer.from_file(str(path))
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
        self.tokenizer = tokenizer.compile()
        self.numpy = importlib.import_module("numpy")
        runtime = importlib.import_module("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = runtime.InferenceSession(
            download(ONNX, file), options, providers=["CPUExecutionProvider"]
        )

    def ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text).ids)

    def inputs(self, text: str) -> dict[str, Any]:
        ids = self.numpy.array([self.ids(text)], dtype="int64")
        zeros = ids * 0
        return {"input_ids": ids, "attention_mask": zeros + 1, "token_type_ids": zeros}

    def vector(self, text: str) -> list[float]:
        mean = self.session.run(None, self.inputs(text))[0][0].mean(axis=0)
        return list(mean / self.numpy.linalg.norm(mean))

    def seconds(self, text: str, runs: int) -> list[float]:
        """Time the model alone: tokenising and pooling count only for hamr."""
        inputs, times = self.inputs(text), []
        for _ in range(runs):
            start = time.perf_counter()
            self.session.run(None, inputs)
            times.append(time.perf_counter() - start)
        return times


class Hamr:
    """hamr's encoder, behind a running scripts/encoder-probe."""

    def __init__(self, probe: "subprocess.Popen[str]") -> None:
        assert probe.stdin and probe.stdout
        self.requests, self.replies = probe.stdin, probe.stdout
        self.kernels = json.loads(self.replies.readline())

    def ask(self, text: str, runs: int) -> Any:
        print(json.dumps({"text": text, "runs": runs}), file=self.requests, flush=True)
        return json.loads(self.replies.readline())

    def vector(self, text: str) -> list[float]:
        return list(self.ask(text, 1)["vector"])


def every_character() -> list[str]:
    """Each code point inside a word and alone, in texts too short to be cut."""
    chars = [chr(c) for c in range(sys.maxunicode + 1) if not 0xD800 <= c <= 0xDFFF]
    runs = (chars[i : i + 24] for i in range(0, len(chars), 24))
    return [" ".join(f"a{c}b {c}" for c in run) for run in runs]


def compare_ids(hamr: Hamr, reference: Reference, name: str, texts: list[str]) -> bool:
    wrong = [t for t in texts if hamr.ask(t, 0)["ids"] != reference.ids(t)]
    print(f"token ids, {name}: {len(texts) - len(wrong)} of {len(texts)} texts agree")
    for text in wrong[:5]:
        print(f"  differs: {text!a:.200}")
    return not wrong


def compare_vectors(
    name: str, embed: Callable[[str], list[float]], exact: dict[str, list[float]]
) -> bool:
    cosines = [math.fsum(a * b for a, b in zip(embed(t), v)) for t, v in exact.items()]
    mean, least = statistics.mean(cosines), min(cosines)
    print(f"cosine to fp32, {name}: mean {mean:.4f}, min {least:.4f}")
    return mean >= 0.995 and least >= 0.98


def compare_speed(hamr: Hamr, int8: Reference, sentences: int) -> bool:
    """Alternate short bursts, so that both meet the same load on the machine."""
    text, rounds, runs = SENTENCE * sentences, 40, 6
    ours: list[float] = []
    theirs: list[float] = []
    for _ in range(rounds):  # the first run of a burst refills the caches
        ours += hamr.ask(text, runs)["seconds"][1:]
        theirs += int8.seconds(text, runs)[1:]
    a, b = statistics.median(ours), statistics.median(theirs)
    print(
        f"{len(int8.ids(text)):3} tokens, median: hamr {a * 1e3:.2f} ms,"
        f" ONNX Runtime int8 {b * 1e3:.2f} ms, ratio {a / b:.2f}"
        f" (of the fastest runs {min(ours) / min(theirs):.2f})"
    )
    return a <= b


def compare(hamr: Hamr, fp32: Reference, texts: list[str]) -> bool:
    int8 = Reference("onnx/model_quantized.onnx")
    print(f"kernels: {hamr.kernels}")
    passed = [
        compare_ids(hamr, fp32, "every code point", every_character()),
        compare_ids(hamr, fp32, "sample", texts),
    ]
    exact = {text: fp32.vector(text) for text in texts}
    passed.append(compare_vectors("hamr", hamr.vector, exact))
    compare_vectors("ONNX Runtime int8", int8.vector, exact)
    passed += [compare_speed(hamr, int8, sentences) for sentences in (1, 9, 19)]
    return all(passed)


def write_golden(fp32: Reference, texts: list[str]) -> None:
    with GOLDEN.open("w", encoding="utf-8") as out:
        for text in texts:
            vector = fp32.vector(text)
            packed = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector))
            case = {"text": text, "ids": fp32.ids(text), "vector": packed.decode()}
            print(json.dumps(case, separators=(",", ":")), file=out)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--texts",
        type=Path,
        default=GOLDEN,
        help='the sample: JSON Lines with a "text" each (default: the golden cases)',
    )
    parser.add_argument(
        "--write-golden",
        action="store_true",
        help="write the sample's reference ids and vectors as the golden cases",
    )
    args = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    enter_venv()

    with args.texts.open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    fp32 = Reference("onnx/model.onnx")
    if args.write_golden:
        write_golden(fp32, texts)
        return 0

    folder = [download(MODEL, file) for file in MODEL_FILES][-1].parent
    with tempfile.TemporaryDirectory() as temporary:
        program = f"{temporary}/probe"
        build = ["go", "build", "-o", program, "./scripts/encoder-probe"]
        subprocess.run(build, cwd=ROOT, check=True)
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [program], cwd=folder, stdin=pipe, stdout=pipe, text=True
        ) as probe:
            return 0 if compare(Hamr(probe), fp32, texts) else 1


if __name__ == "__main__":
    sys.exit(main())
