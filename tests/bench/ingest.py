#!/usr/bin/env python3
"""Pushes batches of a seeded log to `crawlsight serve` on one core, and then one large batch.

Needs Linux.
"""

import argparse
import gzip
import http.client
import http.server
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from logs import ROOT, write_log, write_settings

TARGET_LINES_PER_SECOND = 200_000
MAX_PEAK_MB = 100
TOKEN = "the-benchmarks-own-token"
# The shortest line of the log is longer, so that the large batch has its size.
LINE_BYTES = 150
SETTINGS = """listen = "none"
admin = "127.0.0.1:0"
ingest = "127.0.0.1:0"
data_dir = "{data}"
offline = true
grade.every = "never"

[[site]]
name = "shop"
origin = "http://127.0.0.1:{port}"
ingest.token_file = "token"
"""


class Origin(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        is_robots = self.path == "/robots.txt"
        rules = b"User-agent: *\nDisallow: /private/\nDisallow: /*?page=9\n"
        body = rules if is_robots else b"<title>Shop</title><p>Lamps for desks.</p>"
        self.send_response(200 if is_robots or self.path == "/" else 404)
        self.send_header("Content-Type", "text/plain" if is_robots else "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@dataclass(frozen=True)
class Server:
    pid: int
    address: str

    def push(self, batch: bytes) -> int:
        """Gives the number of lines that were taken."""
        connection = http.client.HTTPConnection(self.address, timeout=600)
        headers = {"Authorization": f"Bearer {TOKEN}"}
        connection.request("POST", "/ingest/shop", batch, headers)
        reply = connection.getresponse()
        taken = json.load(reply)
        connection.close()
        if reply.status != 200 or taken["bad"] or taken["repeated"]:
            sys.exit(f"a batch was not taken whole: {reply.status} {taken}")
        return int(taken["lines"])

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def serving(binary: Path, folder: Path, port: int) -> Iterator[Server]:
    """A new process with an empty store, on one core."""
    write_settings(folder)
    settings, log, data = folder / "settings.toml", folder / "log", folder / "data"
    settings.write_text(SETTINGS.format(data=data, port=port) + settings.read_text())
    (folder / "token").write_text(TOKEN)
    shutil.rmtree(data, ignore_errors=True)
    core = str(max(os.sched_getaffinity(0)))
    command = ["taskset", "-c", core, str(binary), "serve", "--config", str(settings)]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            while not (found := re.search("logs at http://([^/]+)/", log.read_text())):
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.05)
            server = Server(process.pid, found[1])
            # It is answered once the audit is ready.
            server.push(b"")
            yield server
        finally:
            process.terminate()


def recent_lines(folder: Path, count: int) -> list[bytes]:
    """An old line is only counted, so these are of the last hour, and are judged too."""
    path = folder / "access.log"
    write_log(path, count, began=int(time.time()) - 3600, in_a_second=count // 3000 + 1)
    return path.read_bytes().splitlines(keepends=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="default: make a production build")
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--batch", type=int, default=10_000, help="lines in each")
    parser.add_argument("--large", type=float, default=100, help="the large batch, MB")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.binary is None:
        subprocess.run(
            ["cargo", "build", "--profile=production", "-p", "crawlsight"],
            cwd=ROOT,
            check=True,
        )
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    binary = arguments.binary or target / "production/crawlsight"
    origin = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Origin)
    threading.Thread(target=origin.serve_forever, daemon=True).start()

    with tempfile.TemporaryDirectory() as name:
        folder, size = Path(name), int(arguments.large * 1e6)
        lines = recent_lines(folder, arguments.lines)
        batches = [
            gzip.compress(b"".join(lines[start : start + arguments.batch]), 1)
            for start in range(0, len(lines), arguments.batch)
        ]
        by_cpu, by_clock = [], []
        for _ in range(arguments.rounds):
            with serving(binary, folder, origin.server_port) as server:
                cpu, clock = server.cpu_seconds(), time.monotonic()
                if sum(map(server.push, batches)) != len(lines):
                    sys.exit("lines were lost")
                by_clock.append(len(lines) / (time.monotonic() - clock))
                by_cpu.append(len(lines) / max(server.cpu_seconds() - cpu, 0.01))

        large = b"".join(recent_lines(folder, size // LINE_BYTES))
        large = large[: large.index(b"\n", size) + 1]
        peaks = {}
        for form, batch in (("plain", large), ("gzipped", gzip.compress(large, 1))):
            with serving(binary, folder, origin.server_port) as server:
                if server.push(batch) != large.count(b"\n"):
                    sys.exit("lines of the large batch were lost")
                peaks[form] = server.peak_mb()

    for measure, rates in (("CPU time", by_cpu), ("the clock", by_clock)):
        print(
            f"{len(lines):,} lines: {statistics.median(rates):,.0f} a second by {measure} "
            f"({min(rates):,.0f} to {max(rates):,.0f})"
        )
    for form, peak in peaks.items():
        print(f"one batch of {len(large) / 1e6:.0f} MB, {form}: peak {peak:.0f} MB")
    is_fast = statistics.median(by_cpu) >= TARGET_LINES_PER_SECOND
    return 0 if is_fast and max(peaks.values()) < MAX_PEAK_MB else 1


if __name__ == "__main__":
    sys.exit(main())
