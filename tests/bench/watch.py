#!/usr/bin/env python3
"""Measures how soon the watch finds faults, and what it costs the origin and the process.

Needs Linux. Everything runs on loopback, at the default settings.
"""

import argparse
import contextlib
import itertools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path
from typing import Any

from watch_site import CRAWLER, FAULTS, HOST, Fault, Request, Site, serving, status

ROOT = Path(__file__).resolve().parents[2]
ROUND_SECONDS = 60
# A fault that ships just after a round has two more, and the last must have time to end.
TWO_ROUNDS = 3 * ROUND_SECONDS
PATIENCE_SECONDS = 600
MAX_SECONDS_FOR_ALL_SITES = 240
MAX_MEGABYTES_FOR_ALL_SITES = 200
MAX_SCRAPE_SECONDS = 0.5
MAX_INVENTORY_MEGABYTES = 60
MAX_JUDGING_SECONDS = 2
MAX_FETCHES_FOR_A_REQUEST = 0.2
# Twice the time for which a browser's copy is kept.
STEADY_SECONDS = 28 * ROUND_SECONDS
RANGES = '{"prefixes": [{"ipv4Prefix": "203.0.113.0/28"}]}'


class Serve:
    def __init__(self, pid: int, log: Path) -> None:
        self.pid, self.log = pid, log
        self.folder = log.parent
        self.admin = self.address_after("metrics are at")
        self.url = self.address_after("proxying")

    def address_after(self, words: str) -> str:
        pattern = words + r" (http://127\S+\d)"
        if wait_until(lambda: bool(re.search(pattern, self.log.read_text()))) is None:
            sys.exit(self.log.read_text())
        return str(re.findall(pattern, self.log.read_text())[0])

    def text(self, path: str) -> str:
        with urllib.request.urlopen(self.admin + path, timeout=60) as reply:
            return str(reply.read().decode())

    def list(self, name: str) -> Any:
        return json.loads(self.text(f"/api/v1/{name}"))[name.split("?")[0]]

    def is_graded(self) -> bool:
        return any(grade["ended_at"] for grade in self.list("grades?brief=true"))

    def megabytes(self, field: str) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_until(holds: Callable[[], bool], step: float = 0.5) -> float | None:
    """How many seconds it took."""
    began = time.monotonic()
    while not holds():
        if time.monotonic() - began > PATIENCE_SECONDS:
            return None
        time.sleep(step)
    return time.monotonic() - began


@contextlib.contextmanager
def serve(binary: Path, sites: list[Site], more: str = "") -> Iterator[Serve]:
    """`more` is further settings of the last site."""
    settings = 'listen = "127.0.0.1:0"\nadmin = "127.0.0.1:0"\noffline = true\n'
    settings += 'trusted_proxies = ["127.0.0.1"]\n'
    for nth, site in enumerate(sites):
        settings += f'[[site]]\nname = "site-{nth}"\norigin = "{site.url}"\n'
        settings += f'hosts = ["{nth}.{HOST}"]\n' if len(sites) > 1 else ""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "ranges.json").write_text(RANGES)
        (folder / "settings.toml").write_text(
            f'{settings}{more}[identity.ranges]\nGPTBot = "ranges.json"'
        )
        with (folder / "log").open("w") as log:
            command = [str(binary), "serve", "--config", "settings.toml"]
            process = subprocess.Popen(command, cwd=folder, stderr=log)
        try:
            yield Serve(process.pid, folder / "log")
        finally:
            process.terminate()
            process.wait()


def fetch(proxy: Serve, path: str) -> None:
    """As a verified GPTBot."""
    headers = {
        "Host": HOST,
        "User-Agent": CRAWLER,
        "X-Forwarded-For": "203.0.113.7",
        "Accept-Encoding": "gzip",
    }
    request = urllib.request.Request(proxy.url + path, headers=headers)
    with contextlib.suppress(OSError, HTTPException):
        urllib.request.urlopen(request, timeout=5).read()


@contextlib.contextmanager
def crawler(proxy: Serve, site: Site) -> Iterator[None]:
    """A verified GPTBot that asks for a page of one section every two seconds, and waits five."""
    stop = threading.Event()

    def crawl() -> None:
        for nth in itertools.cycle(range(0, 100, 10)):
            threading.Thread(
                target=fetch, args=(proxy, site.path(nth)), daemon=True
            ).start()
            if stop.wait(2):
                return

    threading.Thread(target=crawl, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def ship(proxy: Serve, site: Site, fault: Fault) -> bool:
    def is_found() -> bool:
        return any(it["check"] == fault.check for it in proxy.list("findings"))

    with crawler(proxy, site) if fault.needs_crawler else contextlib.nullcontext():
        site.fault, before = fault, len(site.fetches)
        found = wait_until(is_found)
        fetches, site.fault = len(site.fetches) - before, None
        closed = wait_until(lambda: not proxy.list("findings"))
    times = [f"{it:.0f} s" if it is not None else "never" for it in (found, closed)]
    print(
        f"  {fault.name}: {fault.check} after {times[0]} and {fetches} fetches; closed after {times[1]}"
    )
    return found is not None and found < TWO_ROUNDS and closed is not None


def ship_in_turn(binary: Path, faults: list[Fault]) -> bool:
    with serving(1000) as site, serve(binary, [site]) as proxy:
        wait_until(proxy.is_graded)
        time.sleep(ROUND_SECONDS)
        before = len(site.fetches)
        time.sleep(2 * ROUND_SECONDS)
        print(f"  healthy: {(len(site.fetches) - before) / 2:.0f} fetches a round")
        is_quiet = "finding opened" not in proxy.log.read_text()
        return all([is_quiet, *(ship(proxy, site, fault) for fault in faults)])


def faults(binary: Path, copies: int, names: str) -> bool:
    chosen = [fault for fault in FAULTS if re.search(names, fault.name)]
    shares = [chosen[nth::copies] for nth in range(min(copies, len(chosen)))]
    with ThreadPoolExecutor(copies) as pool:
        return all(list(pool.map(lambda share: ship_in_turn(binary, share), shares)))


def origin_load(binary: Path) -> bool:
    """Beside a twin that no crawler visits, which gives the watch's own share."""
    with (
        serving(250) as site,
        serving(250) as twin,
        serve(binary, [site]) as proxy,
        serve(binary, [twin]),
    ):

        def crawl(pages: Iterable[int]) -> None:
            began = time.monotonic()
            for second, nth in enumerate(pages, 1):
                fetch(proxy, site.path(nth))
                time.sleep(max(0, began + second - time.monotonic()))

        crawl(range(site.pages))
        before = len(site.fetches), len(twin.fetches)
        crawl(random.Random(1).choices(range(site.pages), k=STEADY_SECONDS))
        own, watch = len(site.fetches) - before[0], len(twin.fetches) - before[1]
        is_quiet = "finding opened" not in proxy.log.read_text()
    share = (own - watch) / STEADY_SECONDS
    print(f"  {STEADY_SECONDS} agent requests: {own} fetches, and {watch} with none")
    print(f"  {share:.3f} fetches for each agent request")
    return is_quiet and share <= MAX_FETCHES_FOR_A_REQUEST


def many_sites(binary: Path, count: int) -> bool:
    with contextlib.ExitStack() as stack:
        sites = [stack.enter_context(serving(100)) for _ in range(count)]
        proxy = stack.enter_context(serve(binary, sites))
        time.sleep(2 * ROUND_SECONDS)
        is_quiet = "finding opened" not in proxy.log.read_text()
        for site in sites:
            site.fault = Fault("A block", "agent-access", Request.is_ai, status(403))

        def are_all_found() -> bool:
            pattern = r"finding opened.* site=(\S+) check=agent-access"
            return len(set(re.findall(pattern, proxy.log.read_text()))) == count

        def scrape() -> float:
            began = time.monotonic()
            proxy.text("/metrics")
            return time.monotonic() - began

        found = wait_until(are_all_found, 2) or PATIENCE_SECONDS
        scraped = statistics.median(scrape() for _ in range(7))
        series, peak = (
            proxy.text("/metrics").count("\ncrawlsight_"),
            proxy.megabytes("VmHWM"),
        )
    print(f"  all found after {found:.0f} s; a peak of {peak:.0f} MB")
    print(f"  a scrape of {series} series takes {scraped:.2f} s")
    return (
        is_quiet
        and found < MAX_SECONDS_FOR_ALL_SITES
        and peak < MAX_MEGABYTES_FOR_ALL_SITES
        and scraped < MAX_SCRAPE_SECONDS
    )


def inventory_of(binary: Path, pages: int) -> tuple[float, float, float]:
    """Memory at rest and at its peak, and the CPU time of a round that meets a new robots.txt."""
    with serving(pages) as site, serve(binary, [site]) as proxy:
        wait_until(proxy.is_graded)
        time.sleep(1.5 * ROUND_SECONDS)
        memory, before = proxy.megabytes("VmRSS"), proxy.cpu_seconds()
        site.fault = FAULTS[0]
        found = wait_until(lambda: "check=robots-policy" in proxy.log.read_text())
        took = proxy.cpu_seconds() - before if found is not None else float("inf")
        return memory, proxy.megabytes("VmHWM"), took


def inventory(binary: Path) -> bool:
    sizes = [1000, 50_000, 500_000]
    with ThreadPoolExecutor(len(sizes)) as pool:
        least, *larger = pool.map(lambda pages: inventory_of(binary, pages), sizes)
    for pages, (memory, peak, took) in zip(sizes[1:], larger, strict=True):
        print(
            f"  {pages} URLs: {memory - least[0]:.0f} MB more than {sizes[0]}", end=""
        )
        print(f" ({peak - least[1]:.0f} MB at the peak); judged in {took:.2f} s of CPU")
    memory, _, took = larger[-1]
    return memory - least[0] < MAX_INVENTORY_MEGABYTES and took < MAX_JUDGING_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--binary", type=Path, default=ROOT / "target/production/crawlsight"
    )
    parser.add_argument(
        "--cases", default="", help="a pattern: faults, sites, inventory, load"
    )
    parser.add_argument(
        "--copies", type=int, default=6, help="of the site, to share the faults"
    )
    parser.add_argument("--faults", default="", help="a pattern for their names")
    parser.add_argument("--sites", type=int, default=100)
    args = parser.parse_args()
    binary = args.binary.resolve()
    cases: dict[str, Callable[[], bool]] = {
        "faults": lambda: faults(binary, args.copies, args.faults),
        "sites": lambda: many_sites(binary, args.sites),
        "inventory": lambda: inventory(binary),
        "load": lambda: origin_load(binary),
    }
    met = []
    for name, case in cases.items():
        if re.search(args.cases, name):
            print(name)
            met.append(case())
    print("Every target is met." if all(met) else "A target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
