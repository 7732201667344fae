#!/usr/bin/env python3
"""Measures the record of traffic: its rate, its size, and how fast it answers.

Needs Linux. Requests come from a followed log, and everything runs on loopback.
"""

import argparse
import json
import os
import random
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from watch import ROOT, Serve, serve, wait_until
from watch_site import CRAWLER, Site, serving

LOG = 'log = [{ path = "access.log" }]\n'
DAY = 24 * 3600
LEAST_RATE = 20_000
MAX_MILLISECONDS = 300
OTHERS = ["ClaudeBot", "PerplexityBot", "OAI-SearchBot", "ChatGPT-User", "Amazonbot"]
AGENTS = [CRAWLER, *(f"Mozilla/5.0 (compatible; {name}/1.0)" for name in OTHERS)]
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0"
KEYS = ["agent", "purpose", "outcome", "section", "path", "hour", "day"]
ROUTES = [
    *(f"traffic?by={key}" for key in KEYS),
    *(f"traffic?by=path&since={days}d" for days in (7, 30, 180)),
    "traffic?by=path&agent=GPTBot",
    "traffic?by=path&since=30d&compare=true&format=csv",
    "traffic?by=day&path=/docs/a-brass-lamp-for-the-desk-0",
    "coverage",
    "coverage?agent=GPTBot&since=30d",
    "dead-ends",
    "referrals",
    "patience",
    "incidents",
]
VIEWS = ["", "/pages", "/dead-ends", "/coverage", "/referrals", "/patience"]
PAGES = [
    "/",
    "/incidents",
    *(f"/traffic{view}?period={period}" for view in VIEWS for period in ("30d", "1y")),
]


def line(at: float, agent: str, path: str, status: int, seconds: float) -> str:
    headers = {"User-Agent": [agent], "Referer": ["https://chatgpt.com/"]}
    request = {"client_ip": "203.0.113.7", "method": "GET", "uri": path}
    fields = {"ts": at, "status": status, "duration": seconds, "size": 20_000}
    return json.dumps({**fields, "request": {**request, "headers": headers}}) + "\n"


def traffic(site: Site, count: int, seconds: int) -> Iterator[str]:
    """Half of the requests sweep the site, and half go to popular pages."""
    dice, start = random.Random(1), time.time() - seconds
    for nth in range(count):
        at = start + seconds * nth / count
        popular = int(site.pages ** dice.random()) - 1
        path = site.path(dice.randrange(site.pages) if nth % 2 else popular)
        status = dice.choices([200, 404, 499], [950, 48, 2])[0]
        asked = path + "-old" if status == 404 else path
        took = round(dice.lognormvariate(-2, 0.7), 3)
        yield line(at, dice.choice(AGENTS), asked, status, took)
        if nth % 100 == 0:
            yield line(at, BROWSER, path, 200, took)


def feed(proxy: Serve, lines: Iterable[str], count: int) -> float:
    """Gives the CPU time that it took until the record had all `count` requests."""

    def is_recorded() -> bool:
        rows = json.loads(proxy.text("/api/v1/traffic"))["rows"]
        return bool(sum(row["requests"] for row in rows) == count)

    with (proxy.folder / "coming").open("w") as file:
        file.writelines(lines)
    wait_until(proxy.is_graded)
    before = proxy.cpu_seconds()
    (proxy.folder / "coming").rename(proxy.folder / "access.log")
    if wait_until(is_recorded, 2) is None:
        sys.exit(f"The record does not have exactly {count} requests.")
    return proxy.cpu_seconds() - before


def store_megabytes(proxy: Serve) -> float:
    files = (proxy.folder / "data").glob("crawlsight.db*")
    return sum(file.stat().st_size for file in files) / 1e6


def rate(binary: Path) -> bool:
    count = 400_000
    with serving(100_000) as site, serve(binary, [site], LOG) as proxy:
        core = {min(os.sched_getaffinity(0))}
        for thread in Path(f"/proc/{proxy.pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), core)
        each_second = count / feed(proxy, traffic(site, count, 20), count)
    print(f"  {each_second:.0f} requests a second of CPU, from the line to the store")
    return each_second >= LEAST_RATE


def trap(binary: Path) -> bool:
    sizes = []
    for count in (100_000, 1_000_000):
        with serving(1000) as site, serve(binary, [site], LOG) as proxy:
            paths = (f"/events/calendar/{nth}" for nth in range(count))
            lines = (line(time.time(), CRAWLER, path, 200, 0.1) for path in paths)
            feed(proxy, lines, count)
            sizes.append((proxy.megabytes("VmHWM"), store_megabytes(proxy)))
        print(f"  {count} URLs: a peak of {sizes[-1][0]:.0f} MB", end="")
        print(f", and {sizes[-1][1]:.1f} MB on disk")
    return all(larger < 1.5 * smaller for smaller, larger in zip(*sizes, strict=True))


def year_of(binary: Path, pages: int, each_day: int) -> bool:
    def milliseconds(path: str) -> float:
        began = time.monotonic()
        proxy.text(path)
        return 1000 * (time.monotonic() - began)

    count = 365 * each_day
    with serving(pages) as site, serve(binary, [site], LOG) as proxy:
        feed(proxy, traffic(site, count, 365 * DAY), count)
        print(f"  {pages} pages, {count} requests: {store_megabytes(proxy):.0f} MB")
        times = {
            path: statistics.median(milliseconds(path) for _ in range(3))
            for path in [*(f"/api/v1/{route}" for route in ROUTES), *PAGES]
        }
    for path, took in times.items():
        print(f"    {took:6.0f} ms  {path}")
    return max(times.values()) < MAX_MILLISECONDS


def year(binary: Path) -> bool:
    return all([year_of(binary, 10_000, 300), year_of(binary, 100_000, 3000)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--binary", type=Path, default=ROOT / "target/production/crawlsight"
    )
    parser.add_argument("--cases", default="", help="a pattern: rate, trap, year")
    args = parser.parse_args()
    cases: list[Callable[[Path], bool]] = [rate, trap, year]
    met = []
    for case in cases:
        if re.search(args.cases, case.__name__):
            print(case.__name__)
            met.append(case(args.binary.resolve()))
    print("Every target is met." if all(met) else "A target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
