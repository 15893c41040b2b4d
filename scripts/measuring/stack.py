"""What a user could assemble instead: ONNX Runtime's int8 MiniLM and a flat index."""

import time
from importlib import import_module
from typing import Any

from .packages import onnx_file, onnx_session


class Stack:
    def __init__(self, vectors: int) -> None:
        self.np, tokenizers = import_module("numpy"), import_module("tokenizers")
        tokenizer = tokenizers.Tokenizer.from_file(onnx_file("tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_length=256)
        self.tokenizer = tokenizer.compile()
        self.session = onnx_session("onnx/model_quantized.onnx")

        # A flat index reads every vector, so its time does not depend on their values.
        faiss = import_module("faiss")
        faiss.omp_set_num_threads(1)  # it would not divide one query anyway
        self.index = faiss.IndexFlatIP(384)
        rng = self.np.random.default_rng(1)
        self.index.add(rng.standard_normal((vectors, 384), dtype="float32"))

    def ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text).ids)

    def embed(self, texts: list[str]) -> Any:
        rows = list(map(self.ids, texts))
        ids = self.np.zeros((len(rows), max(map(len, rows))), dtype="int64")
        for i, row in enumerate(rows):
            ids[i, : len(row)] = row
        mask = (ids > 0).astype("int64")
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        states = self.session.run(None, inputs)[0]
        sums = (mask[:, None].astype("float32") @ states)[:, 0]
        return sums / self.np.linalg.norm(sums, axis=1, keepdims=True)

    def time_embedding(self, texts: list[str], batch: int = 1) -> float:
        start = time.perf_counter()
        texts = sorted(texts, key=len)  # for the least padding
        for i in range(0, len(texts), batch):
            self.embed(texts[i : i + batch])
        return time.perf_counter() - start

    def time_recall(self, question: str) -> float:
        start = time.perf_counter()
        self.index.search(self.embed([question]), 10)
        return time.perf_counter() - start
