#!/usr/bin/env python3
"""Times each page of the admin listener with two stored grades, and with 10,000."""

import argparse
import json
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from docs_site import Site

ROOT = Path(__file__).resolve().parents[2]
MAX_MILLISECONDS = 100
PATIENCE_SECONDS = 120
MILLISECONDS_APART = 600_000
SETTINGS = """listen = "none"
admin = "127.0.0.1:0"
offline = true
store = {{ keep_grades = 1000000, keep = "3650d" }}
grade = {{ fetches_per_second = 1000 }}
site = [{{ name = "docs", origin = "{origin}" }}]
"""
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def read(url: str, body: bytes | None = None) -> bytes:
    with DIRECT.open(url, body, PATIENCE_SECONDS) as reply:
        return bytes(reply.read())


def wait_for(look: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        if time.monotonic() > deadline:
            sys.exit("gave up waiting for crawlsight")
        time.sleep(0.05)
    return found


@contextmanager
def serving(binary: Path, folder: Path) -> Iterator[str]:
    """Gives the admin listener's URL, once a finding is open."""
    with (folder / "log").open("w") as log:
        command = [str(binary), "serve", "--config", "settings.toml"]
        process = subprocess.Popen(command, cwd=folder, stderr=log)
    try:
        pattern = re.compile(r"metrics are at (\S+)")
        admin = wait_for(lambda: pattern.search((folder / "log").read_text()))[1]
        wait_for(lambda: json.loads(read(f"{admin}/api/v1/findings"))["findings"])
        yield admin
    finally:
        process.terminate()
        process.wait()


def finished(admin: str) -> list[int]:
    grades = json.loads(read(f"{admin}/api/v1/grades?brief=true"))["grades"]
    return [grade["id"] for grade in grades if grade["state"] == "finished"]


def multiply(store: Path, grade: int, count: int) -> int:
    """Copies a grade and its report back in time, and gives the oldest copy's id."""
    ids = [grade - nth * MILLISECONDS_APART for nth in range(1, count)]
    with closing(sqlite3.connect(store)) as database, database:
        for copy in ids:
            database.execute(
                "INSERT INTO history SELECT :copy, site, kind, state,"
                " json_set(json, '$.id', :copy) FROM history WHERE id = :grade",
                {"copy": copy, "grade": grade},
            )
            database.execute(
                "INSERT INTO attachments SELECT ?, gzip FROM attachments WHERE id = ?",
                (copy, grade),
            )
    return ids[-1]


def time_pages(admin: str, oldest: int, newest: int, runs: int) -> dict[str, float]:
    """The slowest of the runs of each page, in milliseconds."""
    finding = json.loads(read(f"{admin}/api/v1/findings"))["findings"][0]
    deploy = json.loads(read(f"{admin}/api/v1/deploys"))["deploys"][0]
    pages = {
        "overview": "/",
        "finding": f"/sites/docs/findings/{finding['id']}",
        "agent": "/sites/docs/agents/GPTBot",
        "history": "/sites/docs/history",
        "oldest history": f"/sites/docs/history?before={oldest + 50 * MILLISECONDS_APART}",
        "grade, every check": f"/grades/{oldest}?result=all",
        "comparison": f"/compare?grade={oldest}&grade={newest}",
        "deploy": f"/deploys/{deploy['id']}",
        "fix prompt": f"/prompt?grade={oldest}",
        "peers": "/sites/docs/peers",
        "settings": "/sites/docs/settings",
        "badge": "/api/v1/sites/docs/badge.svg",
        "stats": "/api/v1/stats",
    }

    def once(path: str) -> float:
        started = time.perf_counter()
        read(admin + path)
        return 1000 * (time.perf_counter() - started)

    return {name: max(once(path) for _ in range(runs)) for name, path in pages.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--binary", type=Path, default=ROOT / "target/production/crawlsight"
    )
    parser.add_argument("--grades", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=20)
    args = parser.parse_args()
    site = Site(pages=50, condition="blocking").start()
    with tempfile.TemporaryDirectory() as name:
        folder, binary = Path(name), args.binary.resolve()
        (folder / "settings.toml").write_text(SETTINGS.format(origin=site.url))
        with serving(binary, folder) as admin:
            first = wait_for(lambda: finished(admin))[0]
            read(f"{admin}/api/v1/deploys?wait=2m", b'{"version": "v2"}')
            newest = wait_for(lambda: [it for it in finished(admin) if it != first])[0]
            few = time_pages(admin, first, newest, args.runs)
        store = folder / "data/crawlsight.db"
        oldest = multiply(store, first, args.grades)
        started = time.perf_counter()
        with serving(binary, folder) as admin:
            print(f"A store of {store.stat().st_size / 1e6:.0f} MB", end=" ")
            print(f"opened in {time.perf_counter() - started:.2f} s.")
            many = time_pages(admin, oldest, newest, args.runs)
    print(f"{'slowest run, ms':20} {'2 grades':>9} {args.grades:>9} {'ratio':>6}")
    for page, time_taken in many.items():
        print(
            f"{page:20} {few[page]:9.1f} {time_taken:9.1f} {time_taken / few[page]:6.2f}"
        )
    print(f"median ratio {statistics.median(many[it] / few[it] for it in many):.2f}")
    sys.exit(max(many.values()) >= MAX_MILLISECONDS)


if __name__ == "__main__":
    main()
