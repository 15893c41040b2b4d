#!/usr/bin/env python3
"""Compare hamr's encoder with Hugging Face's tokenizer and with fp32 models.

Prints how the token ids agree and how near the vectors and logits are, and fails if
hamr misses a requirement. Needs Go, and installs its Python packages in the user's
cache directory.
"""

import argparse
import base64
import importlib
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measuring.packages import enter_venv, onnx_session

ROOT = Path(__file__).resolve().parent.parent
TESTDATA = ROOT / "internal/bert/testdata"
DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
L12, E5 = "sentence-transformers/all-MiniLM-L12-v2", "intfloat/e5-small-v2"
REVISIONS = {
    DEFAULT: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    RERANKER: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    L12: "a50ef00143b4d5391434df20ae11632588ac25be",
    E5: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
}
GOLDEN = {
    DEFAULT: TESTDATA / "golden.jsonl",
    MULTILINGUAL: TESTDATA / "multilingual.jsonl",
    RERANKER: TESTDATA / "reranker.jsonl",
}

Case = dict[str, str]  # a "text", and for a cross-encoder a "query"


def download(repo: str, file: str) -> Path:
    hub = importlib.import_module("huggingface_hub")
    return Path(hub.hf_hub_download(repo, file, revision=REVISIONS.get(repo)))


class Model:
    """The reference: Hugging Face's tokenizer, and BERT in NumPy at full precision."""

    def __init__(self, name: str) -> None:
        def file(path: str) -> Path:
            return Path(name, path) if Path(name).is_dir() else download(name, path)

        def read(path: str) -> Any:
            return json.loads(file(path).read_bytes())

        self.np = importlib.import_module("numpy")
        self.config, self.folder = read("config.json"), file("config.json").parent
        self.cross = self.config["architectures"] == ["BertForSequenceClassification"]
        if self.cross:
            length = read("tokenizer_config.json")["model_max_length"]
        else:
            length = read("sentence_bert_config.json")["max_seq_length"]
            self.pooling = read("1_Pooling/config.json")
        tokenizers = importlib.import_module("tokenizers")
        tokenizer = tokenizers.Tokenizer.from_file(str(file("tokenizer.json")))
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_length=length)
        self.tokenizer = tokenizer.compile()
        load = importlib.import_module("safetensors.numpy").load_file
        self.tensors = {
            key.removeprefix("bert."): tensor.astype("float32", copy=False)
            for key, tensor in load(file("model.safetensors")).items()
        }

    def encode(self, case: Case) -> Any:
        pair = (case.get("query", ""), case["text"])
        return self.tokenizer.encode(pair if self.cross else case["text"])

    def linear(self, name: str, x: Any) -> Any:
        return x @ self.tensors[f"{name}.weight"].T + self.tensors[f"{name}.bias"]

    def norm(self, name: str, x: Any) -> Any:
        variance = x.var(-1, keepdims=True) + self.config["layer_norm_eps"]
        x = (x - x.mean(-1, keepdims=True)) / self.np.sqrt(variance)
        name += ".LayerNorm"
        return x * self.tensors[f"{name}.weight"] + self.tensors[f"{name}.bias"]

    def layer(self, name: str, x: Any) -> Any:
        shape = (len(x), self.config["num_attention_heads"], -1)
        q, k, v = (
            self.linear(f"{name}.attention.self.{part}", x)
            .reshape(shape)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = q @ k.swapaxes(1, 2) / math.sqrt(q.shape[-1])
        scores = self.np.exp(scores - scores.max(-1, keepdims=True))
        y = (scores / scores.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
        y = self.linear(f"{name}.attention.output.dense", y)
        x = self.norm(f"{name}.attention.output", x + y)
        y = self.linear(f"{name}.intermediate.dense", x)
        y *= (1 + self.np.vectorize(math.erf, "f")(y / math.sqrt(2))) / 2
        return self.norm(f"{name}.output", x + self.linear(f"{name}.output.dense", y))

    def vector(self, case: Case) -> Any:
        """Return the text's vector, or a cross-encoder's one logit."""
        tokens = self.encode(case)
        rows = {"word": tokens.ids, "token_type": tokens.type_ids}
        rows["position"] = range(len(tokens))
        x = sum(
            self.tensors[f"embeddings.{table}_embeddings.weight"][list(at)]
            for table, at in rows.items()
        )
        states = self.norm("embeddings", x)
        for i in range(self.config["num_hidden_layers"]):
            states = self.layer(f"encoder.layer.{i}", states)
        if self.cross:
            pooled = self.np.tanh(self.linear("pooler.dense", states[0]))
            return self.linear("classifier", pooled)
        return self.pool(states)

    def pool(self, states: Any) -> Any:
        modes = {
            "pooling_mode_mean_tokens": states.mean(0),
            "pooling_mode_cls_token": states[0],
            "pooling_mode_max_tokens": states.max(0),
        }
        pooled = next(v for mode, v in modes.items() if self.pooling[mode])
        return pooled / self.np.linalg.norm(pooled)


class Onnx:
    """The default model in ONNX Runtime, on one thread."""

    def __init__(self, model: Model, file: str) -> None:
        self.model, self.session = model, onnx_session(file)

    def inputs(self, case: Case) -> dict[str, Any]:
        ids = self.model.np.array([self.model.encode(case).ids], dtype="int64")
        zeros = ids * 0
        return {"input_ids": ids, "attention_mask": zeros + 1, "token_type_ids": zeros}

    def vector(self, case: Case) -> Any:
        return self.model.pool(self.session.run(None, self.inputs(case))[0][0])


class Hamr:
    """hamr's encoder, behind a running scripts/encoder-probe."""

    def __init__(self, probe: "subprocess.Popen[str]") -> None:
        assert probe.stdin and probe.stdout
        self.requests, self.replies = probe.stdin, probe.stdout
        self.kernels = json.loads(self.replies.readline())

    def ask(self, case: Case, run: bool) -> Any:
        print(json.dumps({**case, "run": run}), file=self.requests, flush=True)
        return json.loads(self.replies.readline())

    def vector(self, case: Case) -> Any:
        return self.ask(case, True)["vector"]


def every_character() -> list[Case]:
    """Each code point inside a word and alone, in texts too short to be cut."""
    chars = [chr(c) for c in range(sys.maxunicode + 1) if not 0xD800 <= c <= 0xDFFF]
    runs = (chars[i : i + 12] for i in range(0, len(chars), 12))
    return [{"text": " ".join(f"a{c}b {c}" for c in run)} for run in runs]


def shuffled(sample: list[Case]) -> list[Case]:
    """Scraps of the sample, joined at random."""
    rng = random.Random(1)

    def scrap() -> str:
        text = rng.choice(sample)["text"]
        return text[rng.randrange(len(text) + 1) :][: rng.choice([1, 1, 2, 3, 8])]

    return [{"text": "".join(scrap() for _ in range(20))} for _ in range(20_000)]


def compare_ids(hamr: Hamr, model: Model, name: str, cases: list[Case]) -> bool:
    wrong = [c for c in cases if hamr.ask(c, False)["ids"] != list(model.encode(c).ids)]
    print(f"token ids, {name}: {len(cases) - len(wrong)} of {len(cases)} texts agree")
    for case in wrong[:5]:
        print(f"  differs: {case!a:.300}")
    return not wrong


def compare_vectors(
    name: str, run: Callable[[Case], Any], exact: list[tuple[Case, Any]]
) -> bool:
    cosines = [float(vector @ run(case)) for case, vector in exact]
    mean, least = statistics.mean(cosines), min(cosines)
    print(f"cosine to fp32, {name}: mean {mean:.4f}, min {least:.4f}")
    return mean >= 0.995 and least >= 0.98


def compare_logits(hamr: Hamr, exact: list[tuple[Case, Any]]) -> bool:
    errors = [abs(hamr.vector(case)[0] - float(logit[0])) for case, logit in exact]
    mean, most = statistics.mean(errors), max(errors)
    print(f"error of the logit: mean {mean:.3f}, max {most:.3f}")
    return mean <= 0.1 and most <= 0.5


def compare(hamr: Hamr, name: str, model: Model, sample: list[Case]) -> bool:
    print(f"{name}, {hamr.kernels} kernels")
    passed = [
        compare_ids(hamr, model, "every code point", every_character()),
        compare_ids(hamr, model, "shuffled", shuffled(sample)),
        compare_ids(hamr, model, "sample", sample),
    ]
    exact = [(case, model.vector(case)) for case in sample]
    if model.cross:
        passed.append(compare_logits(hamr, exact))
    else:
        passed.append(compare_vectors("hamr", hamr.vector, exact))
    if name == DEFAULT:
        fp32 = Onnx(model, "onnx/model.onnx")
        int8 = Onnx(model, "onnx/model_quantized.onnx")
        passed.append(compare_vectors("ONNX Runtime fp32", fp32.vector, exact))
        compare_vectors("ONNX Runtime int8", int8.vector, exact)
    return all(passed)


def read_cases(*paths: Path) -> list[Case]:
    lines = (line for path in paths for line in path.read_bytes().splitlines())
    cases = map(json.loads, lines)
    return [{key: c[key] for key in ("query", "text") if key in c} for c in cases]


def write_golden(model: Model, path: Path) -> None:
    cases = read_cases(path)
    with path.open("w", encoding="utf-8") as out:
        for case in cases:
            packed = base64.b64encode(model.vector(case).astype("<f4").tobytes())
            answers = {"ids": list(model.encode(case).ids), "vector": packed.decode()}
            print(json.dumps({**case, **answers}, separators=(",", ":")), file=out)


def check(name: str, program: str, texts: Path | None) -> bool:
    model = Model(name)
    own = [RERANKER] if model.cross else [DEFAULT, MULTILINGUAL]
    sample = read_cases(*([texts] if texts else [GOLDEN[key] for key in own]))
    command, pipe = [program, "cross"] if model.cross else [program], subprocess.PIPE
    with subprocess.Popen(
        command, cwd=model.folder, stdin=pipe, stdout=pipe, text=True
    ) as probe:
        return compare(Hamr(probe), name, model, sample)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        default=[DEFAULT, MULTILINGUAL, L12, E5, RERANKER],
        help="hub names or folders (default: the models in docs/encoder.md)",
    )
    parser.add_argument(
        "--texts",
        type=Path,
        help='the sample: JSON Lines with a "text" each, and for a cross-encoder'
        ' a "query" (default: the golden cases)',
    )
    parser.add_argument(
        "--write-golden",
        action="store_true",
        help="renew the reference ids and vectors of the golden cases",
    )
    args = parser.parse_args()
    enter_venv()

    if args.write_golden:
        for name in GOLDEN.keys() & args.models:
            write_golden(Model(name), GOLDEN[name])
        return 0
    with tempfile.TemporaryDirectory() as temporary:
        program = f"{temporary}/probe"
        build = ["go", "build", "-o", program, "./scripts/encoder-probe"]
        subprocess.run(build, cwd=ROOT, check=True)
        passed = [check(name, program, args.texts) for name in args.models]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
