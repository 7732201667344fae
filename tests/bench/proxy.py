#!/usr/bin/env python3
"""Puts crawlsight beside a bare Pingora, nginx and HAProxy, on loopback.

Needs Linux, two cores, and Debian's nginx, haproxy, wrk and openssl. Exits with 1 if a target is
missed. docs/performance.md has the method.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from proxy_load import Case, Run, counted_share, flood, idle_bytes, measure
from proxy_servers import PROXIES, Bench, origin, running

ROOT = Path(__file__).resolve().parents[2]
US = "crawlsight"
SIZES = ["1k", "100k"]
# The other proxies treat agents and changing pages like any others, so they run only these.
COMPARED = [Case(size, is_tls=is_tls) for is_tls in [False, True] for size in SIZES]
COMPARED += [Case("1k", crowd=10)]
AUDITED = [
    Case(size, agents, pages)
    for size in SIZES
    for pages, shares in [("stable", [10, 100]), ("changing", [0, 10, 100])]
    for agents in shares
]
FLAT = 1.1
# Long enough for the audit's own fetches, at two a second, to fill its caches.
FLOOD_SECONDS = 10

Runs = dict[tuple[Case, str], list[Run]]
# What is measured, its value, and the most that it may be.
Target = tuple[str, float, float]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--binaries", type=Path, help="a folder with both; default: build them"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=2, help="of each run")
    names = ", ".join(map(str, COMPARED + AUDITED)).replace("%", "%%")
    parser.add_argument(
        "--cases", default="", help=f"a regex over: {names}, idle, flood, distinct"
    )
    parser.add_argument(
        "--proxies", default="", help=f"a regex over: {'; '.join(PROXIES)}"
    )
    parser.add_argument(
        "--profile", action="store_true", help="show where perf finds our time"
    )
    options = parser.parse_args()
    if min(options.rounds, options.seconds) < 1:
        parser.error("--rounds and --seconds must be at least 1")
    return options


def build() -> Path:
    command = [
        "cargo",
        "build",
        "--profile=production",
        "--locked",
        "--workspace",
        "--features",
        "benchmark",
    ]
    subprocess.run(command, cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "production"


def certificate(folder: Path) -> Path:
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout -"
    )
    names = ["-subj", "/CN=shop.example", "-addext", "subjectAltName=DNS:shop.example"]
    made = subprocess.run([*command.split(), *names], check=True, capture_output=True)
    (folder / "shop.pem").write_bytes(made.stdout)
    return folder / "shop.pem"


def show_profile(case: Case, path: str) -> None:
    print(f"\n{case}")
    for keys in ["comm,dso", "comm,symbol"]:
        command = ["perf", "report", "-qi", path, "--stdio", "--sort", keys]
        report = subprocess.run(
            command, check=True, capture_output=True, text=True
        ).stdout
        print(
            *[line.rstrip()[:150] for line in report.splitlines() if line][:30],
            sep="\n",
        )


def run_rounds(
    bench: Bench, plan: list[tuple[Case, str]], options: argparse.Namespace
) -> Runs:
    runs: Runs = defaultdict(list)
    profile = str(bench.certificate.with_name("perf.data"))
    for nth in range(options.rounds):
        print(f"round {nth + 1} of {options.rounds}", file=sys.stderr)
        # There and back, so that a drift in the machine's speed favours nobody.
        for case, name in reversed(plan) if nth % 2 else plan:
            is_profiled = options.profile and name == US and nth == 0
            run = measure(
                bench, name, case, options.seconds, profile if is_profiled else None
            )
            runs[case, name].append(run)
            if is_profiled:
                show_profile(case, profile)
    return runs


def ratio(ours: list[Run], theirs: list[Run], of: Callable[[Run], float]) -> float:
    """The median of the ratios within each round."""
    return median(of(one) / of(other) for one, other in zip(ours, theirs, strict=True))


def cpu(run: Run) -> float:
    return run.cpu_microseconds


def p99(run: Run) -> float:
    return run.p99_milliseconds


def table(*heads: str) -> None:
    print()
    row(*heads)
    row(*["---"] * len(heads))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |")


def share(values: list[float | None]) -> str:
    known = [value for value in values if value is not None]
    return f"{median(known):.0%}" if known else ""


def show_runs(runs: Runs) -> None:
    table(
        "Case",
        "Proxy",
        "Requests/s",
        "CPU µs",
        "× nginx",
        "p99 ms",
        "MB",
        "Audited",
        "Checked",
    )
    for (case, name), own in runs.items():
        nginx = runs.get(
            (Case(case.size, is_tls=case.is_tls, crowd=case.crowd), "nginx")
        )
        row(
            str(case),
            name,
            f"{median(run.requests / run.seconds for run in own):,.0f}",
            f"{median(map(cpu, own)):.1f}",
            f"{ratio(own, nginx, cpu):.2f}" if nginx else "",
            f"{median(map(p99, own)):.1f}",
            f"{median(run.peak_bytes for run in own) / 1e6:.0f}",
            share([run.audited for run in own]),
            share([run.page_checked for run in own]),
        )


def targets(runs: Runs) -> Iterator[Target]:
    """Those whose runs were made."""
    small, large = Case("1k"), Case("100k")
    ratios = [
        ("CPU", small, small, "bare Pingora", 1.05),
        ("CPU", large, large, "bare Pingora", 1.05),
        ("CPU", small, small, "nginx", 1.25),
        ("CPU", large, large, "nginx", 0.6),
        ("CPU", Case("100k", 100), large, "nginx", 1.0),
        ("CPU", Case("1k", 100, "changing"), small, "nginx", 2.5),
        *[
            ("p99", Case(s, 10, "changing"), Case(s, 0, "changing"), US, 1.2)
            for s in SIZES
        ],
    ]
    for what, case, other_case, other, most in ratios:
        if (case, US) in runs and (other_case, other) in runs:
            value = ratio(
                runs[case, US], runs[other_case, other], cpu if what == "CPU" else p99
            )
            yield (
                f"{what}, {case}, × {other if other != US else other_case}",
                value,
                most,
            )
    for who, has_agents, most in [
        ("people alone", False, 50),
        ("with agents", True, 70),
    ]:
        peaks = [
            median(run.peak_bytes for run in own)
            for (case, name), own in runs.items()
            if name == US and bool(case.agents) == has_agents and case.crowd == 1
        ]
        if peaks:
            yield f"MB at 32 connections, {who}, at worst", max(peaks) / 1e6, most


def idle_targets(bench: Bench, names: list[str]) -> Iterator[Target]:
    table("Proxy", "KB an idle connection", "With TLS")
    for name in names:
        plain, tls = (idle_bytes(bench, name, is_tls) / 1e3 for is_tls in [False, True])
        row(name, f"{plain:.1f}", f"{tls:.1f}")
        if name == US:
            yield "KB an idle connection", plain, 40
            yield "KB an idle connection, with TLS", tls, 40


def flood_targets(bench: Bench) -> Iterator[Target]:
    (few, first), (many, last) = flood(bench, FLOOD_SECONDS)
    yield (
        f"MB in a flood of {many:,} agents' requests for distinct 1 MB pages",
        last / 1e6,
        200,
    )
    yield f"The same, × after {few:,} requests", last / first, FLAT


def main() -> int:
    options = arguments()
    os.environ["PATH"] += ":/usr/sbin"
    needed = [
        "nginx",
        "haproxy",
        "wrk",
        "openssl",
        "taskset",
        *["perf"] * options.profile,
    ]
    if missing := [program for program in needed if not shutil.which(program)]:
        sys.exit(
            f"{', '.join(missing)} not found. Try: apt-get install nginx haproxy wrk openssl"
        )
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit(
            "this needs two cores: one for the proxy, and one for the load and the origin"
        )
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
    binaries = (options.binaries or build()).resolve()

    names = [name for name in PROXIES if name == US or re.search(options.proxies, name)]
    plan = [(case, name) for case in COMPARED for name in names] + [
        (it, US) for it in AUDITED
    ]
    plan = [(case, name) for case, name in plan if re.search(options.cases, str(case))]
    plan.sort(key=lambda step: (step[0].is_tls, SIZES.index(step[0].size)))
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(binaries, certificate(Path(folder)), 0, cores[0], cores[-1])
        with running(origin, bench, bench.load_core) as site:
            bench.origin_port = site.place.port
            runs = run_rounds(bench, plan, options)
            show_runs(runs)
            results = list(targets(runs))
            if re.search(options.cases, "idle"):
                results += idle_targets(bench, names)
            if re.search(options.cases, "flood"):
                results += flood_targets(bench)
            for size in SIZES if re.search(options.cases, "distinct") else []:
                lost = 100 * (1 - counted_share(bench, size, FLOOD_SECONDS))
                results.append(
                    (
                        f"% of agents' requests for distinct {size} pages not counted",
                        lost,
                        0,
                    )
                )
    table("Target", "Measured", "At most", "")
    for what, value, most in results:
        row(what, f"{value:.2f}", str(most), "met" if value <= most else "missed")
    return int(any(value > most for _, value, most in results))


if __name__ == "__main__":
    sys.exit(main())
