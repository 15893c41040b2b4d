"""A real hamr process at its default settings, and what Linux says it uses."""

import json
import os
import re
import socket
import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self


def connect(port: int) -> HTTPConnection:
    return HTTPConnection("127.0.0.1", port)


def environment(data: Path) -> dict[str, str]:
    """This script's, without the user's own settings."""
    env = {k: v for k, v in os.environ.items() if not k.startswith("HAMR_")}
    return {**env, "XDG_CONFIG_HOME": str(data / "no-settings")}


class Hamr:
    """Entering starts it, and returns once it has answered a recall by meaning."""

    def __init__(self, binary: Path, data: Path, upstream: int, threads: int) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]
        self.connection = connect(self.port)
        self.command = [str(binary), "serve", f"--listen=127.0.0.1:{self.port}"]
        self.command += [
            f"--data-dir={data}",
            f"--upstream=http://127.0.0.1:{upstream}",
        ]
        self.log = data.with_suffix(".log")
        self.env = environment(data)
        if threads:
            self.env["GOMAXPROCS"] = str(threads)

    def __enter__(self) -> Self:
        start = time.perf_counter()
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, cwd=self.log.parent, stdout=log, stderr=log
            )
        try:
            while not self.ready():
                if self.process.poll() is not None or time.perf_counter() > start + 600:
                    raise SystemExit(f"hamr did not start:\n{self.log.read_text()}")
                time.sleep(0.005)
            self.call("/recall", {"query": "Where did I go last summer?"})
        except BaseException:
            self.__exit__()
            raise
        self.start_seconds = time.perf_counter() - start
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def ready(self) -> bool:
        try:
            return bool(self.call("/status")["ready"])
        except ConnectionRefusedError:
            self.connection.close()
            return False

    def send(self, path: str, body: bytes | None = None) -> tuple[float, bytes]:
        start = time.perf_counter()
        self.connection.request("GET" if body is None else "POST", path, body)
        response = self.connection.getresponse()
        answer = response.read()
        if response.status != 200:
            raise SystemExit(f"{path} was answered with {response.status}: {answer!r}")
        return time.perf_counter() - start, answer

    def call(self, path: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        return json.loads(self.send("/hamr/v1" + path, data)[1])

    def time_embedding(self, texts: list[str]) -> float:
        """The time of a request, less that of one which does nothing."""
        body = json.dumps({"input": texts, "encoding_format": "base64"}).encode()
        return self.send("/hamr/v1/embeddings", body)[0] - self.send("/hamr/health")[0]

    def upload(self, export: bytes) -> None:
        report = json.loads(self.send("/hamr/v1/import", export)[1].splitlines()[-1])
        if not report.get("finished") or not report["stored"]:
            raise SystemExit(f"the import failed: {report}")

    def settle(self) -> None:
        """Wait until all is embedded and consolidated."""
        while self.call("/status")["pending"]:
            time.sleep(1)
        self.call("/consolidate", {})

    def cpu_seconds(self) -> float:
        return time.clock_gettime(~self.process.pid << 3 | 2)  # clock_getcpuclockid

    def megabytes(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6
