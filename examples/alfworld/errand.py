"""Run an Errand of our own, and call its API."""

import json
import os
import re
import secrets
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

Json = dict[str, Any]

# The server is on this machine, so no proxy must see its token.
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class ErrandError(Exception):
    pass


@dataclass
class Errand:
    url: str
    token: str

    def call(self, path: str, body: Json | None = None) -> Json:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, None if body is None else json.dumps(body).encode(), headers)
        try:
            with _direct.open(request, timeout=120) as reply:
                answer: Json = json.load(reply)
        except HTTPError as refusal:
            raise ErrandError(f"{path}: {refusal.read().decode()}") from None
        return answer

    def run(self, plan: Json) -> Json:
        """Run a plan, and return its trajectory. Nobody is there to decide, so a task that waits is cancelled."""
        task = self.call("/api/tasks", {"plan": plan, "approve": True})
        path = f"/api/tasks/{task['id']}"
        while task["status"] not in ("succeeded", "failed", "cancelled"):
            task = self.call(f"{path}/cancel", {}) if task["decisions"] else self.call(f"{path}?wait=60s")
        return self.call(f"{path}/trajectory")


@contextmanager
def serve(program: str, flags: list[str], servers: Json, scratch: Path, log: Path) -> Iterator[Errand]:
    """Start Errand on a free port, with its data in scratch."""
    config, token = scratch / "mcp.json", "errand_" + secrets.token_hex(20)
    config.write_text(json.dumps({"mcpServers": servers}))
    command = [program, "serve", "--addr=127.0.0.1:0", f"--data={scratch}/data", f"--workspace={scratch}/workspace"]
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, f"--mcp-config={config}", "--grace=1s", *flags],
            env={**os.environ, "ERRAND_TOKEN": token},
            stdout=output,
            stderr=output,
        )
    try:
        while not (listening := re.search(r"listening on (\S+)\n", log.read_text())):
            if process.poll() is not None:
                raise ErrandError(f"{program} did not start: {log.read_text()}")
            time.sleep(0.05)
        yield Errand(listening[1], token)
    finally:
        process.terminate()
        process.wait()
