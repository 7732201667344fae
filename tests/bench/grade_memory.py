#!/usr/bin/env python3
"""Measures the memory of `serve` and its workers through grades of very large pages.

Needs Linux. Everything runs on loopback, at the default settings.
"""

import argparse
import contextlib
import gzip
import itertools
import json
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
MAX_MEGABYTES = 256
MAX_GROWTH_OVER_FOUR_GRADES = 1.15
CAP_OF_THE_COMMAND = 512 * 1000 * 1000
PAGES = 30
SAMPLE_SECONDS = 0.005
TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Case:
    megabytes: int
    is_gzipped: bool = False
    is_on_every_path: bool = False
    is_changing: bool = False
    is_endless: bool = False

    def __str__(self) -> str:
        words = [
            "endless" if self.is_endless else f"{self.megabytes}MB",
            "gzip" if self.is_gzipped else "plain",
            "every-path" if self.is_on_every_path else "own-paths",
            "changing" if self.is_changing else "stable",
        ]
        return "-".join(words)


def filling(size: int) -> bytes:
    """Paragraphs with a link each, which have more facts to a byte than real pages."""
    paragraph = (
        "<p>Lamp {0} has an arm that turns in three places and stays where you leave it. "
        'Its shade is spun from one sheet of brass. <a href="/p/{1}">See lamp {0}</a></p>\n'
    )
    count = size // len(paragraph)
    return "".join(paragraph.format(nth, nth % PAGES) for nth in range(count)).encode()


@contextlib.contextmanager
def site(case: Case) -> Iterator[str]:
    body = filling(case.megabytes * 1000 * 1000)
    packed = gzip.compress(body, 1) if case.is_gzipped else body
    requests = itertools.count()
    paths = ["/", *(f"/p/{nth}" for nth in range(PAGES))]
    urls = "".join(f"<url><loc>http://shop.example{it}</loc></url>" for it in paths)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = self.path.split("?")[0]
            with contextlib.suppress(ConnectionError):
                if path == "/sitemap.xml":
                    self.answer(200, "text/xml", [f"<urlset>{urls}</urlset>".encode()])
                elif path in paths or case.is_on_every_path:
                    self.page(path if path in paths else "/")
                else:
                    self.answer(404, "text/plain", [b"Not found"])

        def page(self, path: str) -> None:
            nonce = next(requests) if case.is_changing else 0
            head = (
                f"<!doctype html><html lang=en><title>Lamps at {path}</title>"
                f"<script nonce={nonce}></script><h1>Lamps at {path}</h1>"
            ).encode()
            head = gzip.compress(head, mtime=0) if case.is_gzipped else head
            times = 10_000 if case.is_endless else 1
            self.answer(200, "text/html", [head, *[packed] * times], case.is_gzipped)

        def answer(
            self, status: int, kind: str, parts: list[bytes], is_gzipped: bool = False
        ) -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            if is_gzipped:
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.writelines(parts)

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def resident_megabytes(pid: int) -> float:
    """Of a process and its children. The program's own pages count in each."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = [it.read_text() for it in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    children = sum(resident_megabytes(int(it)) for it in " ".join(lists).split())
    return pages * resource.getpagesize() / 1e6 + children


class Serve:
    def __init__(self, binary: Path, origin: str, folder: Path) -> None:
        log = folder / "log"
        listeners = ["--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"]
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [binary, "serve", "--offline", "--origin", origin, *listeners],
                cwd=folder,
                stderr=errors,
            )
        self.peak = 0.0
        threading.Thread(target=self.sample, daemon=True).start()
        while not (found := re.search(r"metrics are at (\S+)", log.read_text())):
            if self.process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        self.api = f"{found[1]}/api/v1"

    def sample(self) -> None:
        while self.process.poll() is None:
            self.peak = max(self.peak, resident_megabytes(self.process.pid))
            time.sleep(SAMPLE_SECONDS)

    def ask(self, path: str, body: bytes | None = None) -> Any:
        with urllib.request.urlopen(f"{self.api}/{path}", body, timeout=60) as reply:
            return json.load(reply)

    def await_grade(self, count: int) -> tuple[Any, float]:
        """The grade, and the peak since the one before."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            grades = self.ask("grades?brief=true")["grades"]
            if len(grades) == count and grades[0]["ended_at"]:
                peak, self.peak = self.peak, 0
                return grades[0], peak
            time.sleep(0.2)
        sys.exit("a grade did not end")


def peaks_of_serve(binary: Path, case: Case, grades: int) -> list[float]:
    with site(case) as origin, tempfile.TemporaryDirectory() as folder:
        serve, peaks = Serve(binary, origin, Path(folder)), []
        try:
            for nth in range(grades):
                if nth > 0:
                    serve.ask("grades", b"{}")
                grade, peak = serve.await_grade(nth + 1)
                # A worker that its limit ended stays under the target too, and has graded nothing.
                has_report = "checks" in serve.ask(f"grades/{grade['id']}")
                peaks.append(peak if has_report else float("inf"))
                said = grade["cause"] or f"{grade['measured']:.0%} measured"
                print(f"  {case}: {peak:.0f} MB; {said}", flush=True)
        finally:
            serve.process.terminate()
            serve.process.wait()
        return peaks


def command_reports(binary: Path, case: Case) -> bool:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (CAP_OF_THE_COMMAND, CAP_OF_THE_COMMAND))

    with site(case) as origin:
        ran = subprocess.run(
            [binary, "grade", origin, "--offline", "--format", "json"],
            capture_output=True,
            preexec_fn=cap,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    has_report = ran.returncode in (0, 3) and "checks" in json.loads(ran.stdout)
    print(f"  {case}: exit {ran.returncode}, {'a' if has_report else 'no'} report")
    return has_report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--binary", type=Path, default=ROOT / "target/production/crawlsight"
    )
    parser.add_argument("--cases", default="", help="a pattern for the cases' names")
    args = parser.parse_args()
    binary = args.binary.resolve()

    def chosen(cases: list[Case]) -> list[Case]:
        return [case for case in cases if re.search(args.cases, str(case))]

    both = [False, True]
    cases = [Case(*it) for it in itertools.product([1, 3, 20], both, both, [False])]
    # No two replies are alike.
    cases += [Case(size, True, True, True) for size in (1, 3)]
    print("Peak of `serve` and its worker through one grade")
    met = [max(peaks_of_serve(binary, it, 1)) < MAX_MEGABYTES for it in chosen(cases)]
    print("Four grades in a row")
    for case in chosen([Case(3, True, True)]):
        peaks = peaks_of_serve(binary, case, 4)
        growth = peaks[-1] / peaks[0]
        print(f"  the last is {growth:.2f} x the first")
        met.append(max(peaks) < MAX_MEGABYTES and growth < MAX_GROWTH_OVER_FOUR_GRADES)
    print("`grade` in 512 MB of address space")
    huge = [Case(120, it, True) for it in both]
    huge += [Case(1, it, True, is_endless=True) for it in both]
    met += [command_reports(binary, case) for case in chosen(huge)]
    print("Every target is met." if all(met) else "A target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
