"""Runs the recall and discovery tests against a real OpenAI-compatible server, on loopback.

docs/reference/extending.md gives the commands. It ends with status 1 if anything is not as it should be.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from to_gguf import convert

KEY = "only-for-this-run-7c41"
ORGANIZATION = {
    "@type": "Organization",
    "name": "Wikipedia",
    "knowsAbout": "online encyclopedias",
}
SETTINGS = """data_dir = "data"
[[site]]
origin = "{origin}"
brand.domain = "wikipedia.org"
"""
SOURCE = """[sources.{name}]
url = "http://127.0.0.1:{port}/v1"
model = "small"
key_env = "MODEL_KEY"
timeout = "10m"
"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve_site(folder: Path) -> str:
    script = f'<script type="application/ld+json">{json.dumps(ORGANIZATION)}</script>'
    folder.mkdir()
    (folder / "index.html").write_text(
        f"<!doctype html><title>Home</title>{script}<h1>Home</h1>"
    )
    site = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=str(folder)))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{site.server_port}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 600
    while server.poll() is None and time.monotonic() < deadline:
        try:
            direct.open(f"http://127.0.0.1:{port}/health", timeout=5).close()
            return
        except OSError:
            time.sleep(0.5)
    sys.exit("llama-server did not start")


def grade(program: str, origin: str, settings: Path, key: str) -> list[dict[str, Any]]:
    command = [program, "grade", origin, "--config", str(settings), "--format", "json"]
    ran = subprocess.run(
        command, env={**os.environ, "MODEL_KEY": key}, capture_output=True
    )
    expect(key.encode() not in ran.stdout + ran.stderr, "the key is in no output")
    checks = {check["id"]: check for check in json.loads(ran.stdout)["checks"]}
    return [checks["knowledge-recall"], checks["live-discovery"]]


def expect(holds: bool, what: str) -> None:
    print("ok" if holds else "FAILED", what, flush=True)
    if not holds:
        sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model", type=Path, help="a GGUF file, or a folder from Hugging Face"
    )
    parser.add_argument("--server", default="llama-server")
    parser.add_argument("--crawlsight", default="target/debug/crawlsight")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, port, model = Path(name), free_port(), flags.model
        if model.is_dir():
            model = folder / "model.gguf"
            convert(flags.model, model)
        origin, settings = serve_site(folder / "site"), folder / "settings.toml"
        sources = [
            SOURCE.format(name=name, port=port) for name in ["recall", "discovery"]
        ]
        head = SETTINGS.format(origin=origin) + '[sources]\ntime_budget = "30m"\n'
        settings.write_text(head + "".join(sources))
        (folder / "data").mkdir()
        run = partial(grade, flags.crawlsight, origin, settings)
        command = [
            flags.server,
            "--model",
            str(model),
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
        ]
        command += ["--api-key", KEY, "--threads", "1", "--log-disable"]
        # So small a model can go on repeating itself.
        command += ["--n-predict", "64", "--ctx-size", "256", "--parallel", "1"]
        with subprocess.Popen(command) as server:
            try:
                wait_for(server, port)
                refused = run("a-wrong-key")
                expect(
                    all("refused the key" in it["reason"] for it in refused),
                    "a bad key",
                )
                answered = run(KEY)
            finally:
                server.terminate()
        for check in answered:
            print(f"{check['id']}: {check['result']}: {check['reason']}")
            for evidence in check["evidence"]:
                print(f"  {evidence['outcome']}: {evidence['text'][:300]}")
        expect(
            [len(check["evidence"]) for check in answered] == [4, 2],
            "every prompt is answered",
        )
        expect(
            answered[0]["evidence"][0]["outcome"] == "Direct",
            "the model knows Wikipedia",
        )
        expect(run(KEY) == answered, "with the server gone, the cache gives the same")


if __name__ == "__main__":
    main()
