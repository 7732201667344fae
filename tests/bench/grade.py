#!/usr/bin/env python3
"""Puts `crawlsight grade` beside afdocs and Vercel's agent-readability, on loopback.

Needs Linux, GNU time and Node. Install the two into a folder of your choice:
npm install --prefix FOLDER afdocs @vercel/agent-readability
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docs_site import CONDITIONS, Site
from surfaces_site import SurfacesSite

ROOT = Path(__file__).resolve().parents[2]
MAX_SHARE_OF_FASTER_PEER = 0.15
MAX_MEGABYTES = 150
MAX_GROWTH_FOR_TEN_TIMES = 12
MAX_SECONDS_WITH_SURFACES = 2
MAX_MEGABYTES_WITH_SURFACES = 100
TIMEOUT_SECONDS = 300


@dataclass
class Run:
    seconds: float
    megabytes: float
    requests: int
    report: Any


@dataclass
class Tool:
    name: str
    command: Callable[[Site], list[str]]
    verdict: Callable[[Any], str]

    def run(self, site: Site) -> Run:
        with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile() as out:
            timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", peak.name]
            requests, started = site.requests, time.perf_counter()
            subprocess.run(
                [*timed, *self.command(site)],
                stdout=out,
                stderr=subprocess.DEVNULL,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
            seconds = time.perf_counter() - started
            out.seek(0)
            megabytes = int(peak.read()) * 1024 / 1e6
            return Run(seconds, megabytes, site.requests - requests, json.load(out))


def our_verdict(report: Any) -> str:
    readiness = report["rubrics"][0]
    capped = ", ".join(readiness.get("capped_by", []))
    return f"{readiness['score']}" + (f" ({capped})" if capped else "")


def tools(binary: Path, peers: Path) -> list[Tool]:
    programs = peers / "node_modules" / ".bin"
    ours = [str(binary), "grade", "--offline", "--format", "json"]
    afdocs = [str(programs / "afdocs"), "check", "--format", "json", "--score"]
    vercel = [str(programs / "agent-readability"), "audit", "--json"]
    return [
        Tool(
            "crawlsight",
            lambda site: [*ours, "--pages", str(site.pages), site.url],
            our_verdict,
        ),
        Tool(
            "afdocs",
            lambda site: [*afdocs, "--request-delay", "0", site.url],
            lambda report: str(report["scoring"]["overall"]),
        ),
        Tool(
            "agent-readability",
            lambda site: [*vercel, site.url],
            lambda report: str(report["score"]),
        ),
    ]


def speed(all_tools: list[Tool], rounds: int) -> bool:
    site = Site(10).start()
    runs = [[tool.run(site) for tool in all_tools] for _ in range(rounds)]
    print(f"10 pages, median of {rounds} interleaved rounds")
    for nth, tool in enumerate(all_tools):
        own = [one[nth] for one in runs]
        seconds = statistics.median(run.seconds for run in own)
        megabytes = statistics.median(run.megabytes for run in own)
        print(
            f"  {tool.name}: {seconds:.3f} s, {megabytes:.0f} MB, {own[0].requests} requests"
        )
    share = statistics.median(
        ours.seconds / min(peer.seconds for peer in peers) for ours, *peers in runs
    )
    print(f"  crawlsight's share of the faster peer's time: {share:.2f}")
    return share <= MAX_SHARE_OF_FASTER_PEER


def scale(ours: Tool, rounds: int) -> bool:
    small, large = Site(100).start(), Site(1000).start()
    runs = [(ours.run(small), ours.run(large)) for _ in range(rounds)]
    if any(len(run.report["pages"]) != large.pages for _, run in runs):
        sys.exit("the grade did not visit every page")
    growth = statistics.median(many.seconds / few.seconds for few, many in runs)
    megabytes = max(many.megabytes for _, many in runs)
    seconds = statistics.median(many.seconds for _, many in runs)
    print(
        f"1,000 pages: {seconds:.2f} s, {megabytes:.0f} MB, {growth:.1f} x the time of 100"
    )
    return megabytes < MAX_MEGABYTES and growth <= MAX_GROWTH_FOR_TEN_TIMES


def surfaces(ours: Tool, rounds: int) -> bool:
    site = SurfacesSite(25).start()
    runs = [ours.run(site) for _ in range(rounds)]
    if not all(found["present"] for run in runs for found in run.report["surfaces"]):
        sys.exit("the grade did not find every surface")
    seconds = statistics.median(run.seconds for run in runs)
    megabytes = max(run.megabytes for run in runs)
    print(
        f"Every surface: {seconds:.2f} s, {megabytes:.0f} MB, {runs[0].requests} requests"
    )
    return (
        seconds < MAX_SECONDS_WITH_SURFACES and megabytes < MAX_MEGABYTES_WITH_SURFACES
    )


def verdicts(all_tools: list[Tool]) -> None:
    print("Scores out of 100")
    for condition in CONDITIONS:
        site = Site(10, condition).start()
        said = (
            f"{tool.name} {tool.verdict(tool.run(site).report)}" for tool in all_tools
        )
        print(f"  {condition}: {'; '.join(said)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "peers",
        type=Path,
        nargs="?",
        help="the folder that npm installed into; without it, only crawlsight is measured",
    )
    parser.add_argument(
        "--binary", type=Path, default=ROOT / "target/production/crawlsight"
    )
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    all_tools = tools(args.binary, args.peers or Path())
    ours = all_tools[0]
    met = [scale(ours, min(args.rounds, 3)), surfaces(ours, args.rounds)]
    if args.peers:
        met.append(speed(all_tools, args.rounds))
        verdicts(all_tools)
    print("Every target is met." if all(met) else "A target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
