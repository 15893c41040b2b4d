"""The Python packages that hamr is compared with, kept in the user's cache."""

import os
import subprocess
import sys
import venv
from importlib import import_module
from pathlib import Path
from typing import Any

PACKAGES = [
    "onnxruntime==1.32.0",
    "tokenizers==1.0.0",
    "huggingface_hub==2.8.0",
    "safetensors==0.8.0",
    "faiss-cpu==1.16.1",
]
ONNX = "Xenova/all-MiniLM-L6-v2"
ONNX_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


def enter_venv() -> None:
    """Start again under a Python that has PACKAGES, unless this is it."""
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1")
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


def onnx_file(name: str) -> str:
    """The path of one of the ONNX model's files, which is downloaded once."""
    hub = import_module("huggingface_hub")
    return str(hub.hf_hub_download(ONNX, name, revision=ONNX_REVISION))


def onnx_session(name: str) -> Any:
    """One of those files in ONNX Runtime, on one thread."""
    runtime = import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return runtime.InferenceSession(onnx_file(name), options, ["CPUExecutionProvider"])
