#!/usr/bin/env python3
"""Times `crawlsight logs` beside goaccess on a seeded combined-format log, on one core.

Needs Linux, GNU time and goaccess (Debian: apt install time goaccess).
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET_LINES_PER_SECOND = 500_000
MAX_MEMORY_GROWTH = 1.25
AGENT_SHARE = 0.3
WEBKIT = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko"
AGENTS = [
    f"{WEBKIT}; compatible; GPTBot/1.2; +https://openai.com/gptbot)",
    f"{WEBKIT}; compatible; ClaudeBot/1.0; +claudebot@anthropic.com)",
    f"{WEBKIT}; compatible; PerplexityBot/1.0; +https://perplexity.ai/perplexitybot)",
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
]
BROWSERS = [
    f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) "
    f"Chrome/{version}.0.0.0 Safari/537.36"
    for system in (
        "Windows NT 10.0; Win64; x64",
        "X11; Linux x86_64",
        "Linux; Android 10; K",
    )
    for version in range(130, 150)
]
SECTIONS = ["blog", "docs", "products", "search", "private"]
STATUSES = [200] * 14 + [304, 301, 404, 403, 429, 502]


@dataclass(frozen=True)
class Run:
    cpu_seconds: float
    peak_mib: float
    output: bytes


def write_log(
    path: Path, lines: int, began: int = 1_790_000_000, in_a_second: int = 20
) -> int:
    """Writes the log, and gives the number of agents' lines in it."""
    rng = random.Random(1)
    agent_lines = 0
    with path.open("w") as log:
        for line in range(lines):
            is_agent = rng.random() < AGENT_SHARE
            agent_lines += is_agent
            network = (
                "203.0.113"
                if is_agent
                else f"10.{rng.randrange(4)}.{rng.randrange(256)}"
            )
            when = time.strftime(
                "%d/%b/%Y:%H:%M:%S +0000", time.gmtime(began + line // in_a_second)
            )
            target = f"/{rng.choice(SECTIONS)}/item-{rng.randrange(50_000)}"
            query = f"?page={rng.randrange(40)}" if rng.random() < 0.2 else ""
            referer = "-" if is_agent else "https://shop.example/"
            log.write(
                f'{network}.{rng.randrange(256)} - - [{when}] "GET {target}{query} HTTP/1.1" '
                f'{rng.choice(STATUSES)} {rng.randrange(90_000)} "{referer}" '
                f'"{rng.choice(AGENTS if is_agent else BROWSERS)}"\n'
            )
    return agent_lines


def write_settings(folder: Path) -> list[str]:
    """Gives the flags with which every agent's line is verified and judged by robots.txt."""
    (folder / "ranges.json").write_text(
        '{"prefixes": [{"ipv4Prefix": "203.0.113.0/25"}]}'
    )
    (folder / "robots.txt").write_text(
        "User-agent: *\nDisallow: /private/\nDisallow: /*?page=9\n"
    )
    tokens = ("GPTBot", "ClaudeBot", "PerplexityBot", "Googlebot")
    ranges = "".join(f'{token} = "ranges.json"\n' for token in tokens)
    (folder / "settings.toml").write_text(f"[identity.ranges]\n{ranges}")
    return [
        "--config",
        str(folder / "settings.toml"),
        "--robots",
        str(folder / "robots.txt"),
    ]


def measure(command: list[str], folder: Path) -> Run:
    # A child of this script would start with the script's own peak memory.
    usage = folder / "usage"
    timed = ["time", "--format=%U %S %M", f"--output={usage}", *command]
    output = subprocess.run(timed, check=True, stdout=subprocess.PIPE).stdout
    user, system, peak_kib = map(float, usage.read_text().split())
    return Run(max(user + system, 0.01), peak_kib / 1024, output)


def show(name: str, lines: int, runs: list[Run]) -> float:
    rates = [lines / run.cpu_seconds for run in runs]
    median = statistics.median(rates)
    print(
        f"{name:<10} {lines:>10,} lines {median:>11,.0f} a second "
        f"({min(rates):,.0f} to {max(rates):,.0f}), "
        f"peak {max(run.peak_mib for run in runs):.1f} MiB"
    )
    return median


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="default: make a production build")
    parser.add_argument(
        "--lines", type=int, default=300_000, help="the long log has ten times"
    )
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    lines: int = arguments.lines
    for program in ("time", "goaccess"):
        if shutil.which(program) is None:
            parser.error(f"{program} is not installed")
    if arguments.binary is None:
        subprocess.run(
            ["cargo", "build", "--profile=production", "-p", "crawlsight"],
            cwd=ROOT,
            check=True,
        )
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    binary = arguments.binary or target / "production/crawlsight"
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = [*write_settings(folder), "--offline", "--format", "json"]
        agent_lines = {
            size: write_log(folder / f"{size}.log", size)
            for size in (lines, lines * 10)
        }

        def crawlsight(size: int) -> Run:
            run = measure(
                [str(binary), "logs", str(folder / f"{size}.log"), *flags], folder
            )
            counts = json.loads(run.output)["lines"]
            if (counts["agent"], counts["other"]) != (
                agent_lines[size],
                size - agent_lines[size],
            ):
                sys.exit(f"crawlsight misread the log: {counts}")
            return run

        def goaccess(size: int) -> Run:
            options = [
                "--no-global-config",
                "--no-progress",
                "--log-format=COMBINED",
                "-o",
                "json",
            ]
            run = measure(["goaccess", str(folder / f"{size}.log"), *options], folder)
            if json.loads(run.output)["general"]["valid_requests"] != size:
                sys.exit("goaccess misread the log")
            return run

        rounds = [
            (crawlsight(lines), goaccess(lines), crawlsight(lines * 10))
            for _ in range(arguments.rounds)
        ]
    short, theirs, long = (list(runs) for runs in zip(*rounds, strict=True))

    rate = show("crawlsight", lines, short)
    their_rate = show("goaccess", lines, theirs)
    long_rate = show("crawlsight", lines * 10, long)
    growth = max(run.peak_mib for run in long) / max(run.peak_mib for run in short)
    print(
        f"crawlsight is {rate / their_rate:.1f} times as fast as goaccess, by CPU time"
    )
    print(f"ten times the lines take {growth:.2f} times the memory")
    is_met = (
        min(rate, long_rate) >= TARGET_LINES_PER_SECOND and growth <= MAX_MEMORY_GROWTH
    )
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
