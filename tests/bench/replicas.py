#!/usr/bin/env python3
"""Measures what replicas write to PostgreSQL, at two rates of requests.

Run it under `pg_virtualenv`, which starts a server. Agents' requests come from a log that each
replica follows, and everything runs on loopback.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from record import LOG, traffic
from watch import ROOT, Serve, serve, wait_until
from watch_site import serving

STATISTICS = """
    SELECT sum(n_tup_ins + n_tup_upd + n_tup_del), pg_current_wal_lsn() - '0/0',
        (SELECT xact_commit FROM pg_stat_database WHERE datname = current_database())
    FROM pg_stat_user_tables"""
SIZE = """
    SELECT count(*), pg_total_relation_size('crawlsight.traffic')
        + pg_total_relation_size('crawlsight.last_served') FROM crawlsight.traffic"""
# Ten times the requests to the same pages may cost this many times the writes.
MAX_GROWTH = 3


@dataclass
class Cost:
    requests: int
    seconds: float
    rows_written: int
    log_bytes: int
    transactions: int
    rows_kept: int
    bytes_kept: int


def sql(database: str, statement: str) -> list[int]:
    command = ["psql", "-XAtq", "-d", database, "-c", statement]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return [int(field) for field in output.strip().split("|") if field]


@contextlib.contextmanager
def fleet(
    binary: Path, database: str, size: int, pages: int
) -> Iterator[tuple[list[Serve], Iterator[str]]]:
    user, port = os.environ["PGUSER"], os.environ["PGPORT"]
    store = f'[store]\nurl = "postgres://{user}@127.0.0.1:{port}/{database}"\n'
    sql("postgres", f"CREATE DATABASE {database}")
    with serving(pages) as site, contextlib.ExitStack() as stack:
        replicas = [
            stack.enter_context(serve(binary, [site], LOG + store)) for _ in range(size)
        ]
        wait_until(replicas[0].is_graded)
        yield replicas, traffic(site, sys.maxsize, 0)


def measure(binary: Path, size: int, pages: int, rate: int, seconds: int) -> Cost:
    def recorded() -> int:
        rows = json.loads(replicas[0].text("/api/v1/traffic"))["rows"]
        return sum(row["requests"] for row in rows)

    database, sent = f"replicas_{size}_{pages}_{rate}", 0
    with fleet(binary, database, size, pages) as (replicas, lines):
        # The server's statistics lag by up to ten seconds.
        time.sleep(11)
        before, began = sql(database, STATISTICS), time.monotonic()
        for second in range(1, seconds + 1):
            for replica in replicas:
                batch = list(islice(lines, rate // size))
                sent += sum("Firefox" not in line for line in batch)
                with (replica.folder / "access.log").open("a") as log:
                    log.writelines(batch)
            time.sleep(max(0, began + second - time.monotonic()))
        if wait_until(lambda: recorded() == sent, 1) is None:
            sys.exit(f"The record has {recorded()} of {sent} requests.")
        took = time.monotonic() - began
    wait_until(
        lambda: sql(
            database,
            "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'crawlsight'",
        )
        == [0]
    )
    written = (
        new - old for old, new in zip(before, sql(database, STATISTICS), strict=True)
    )
    sql(database, "VACUUM FULL")
    return Cost(sent, took, *written, *sql(database, SIZE))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--binary", type=Path, default=ROOT / "target/production/crawlsight"
    )
    parser.add_argument("--pages", type=int, default=250)
    parser.add_argument("--seconds", type=int, default=60)
    args = parser.parse_args()
    met = []
    for size in (1, 10):
        few, many = (
            measure(args.binary.resolve(), size, args.pages, rate, args.seconds)
            for rate in (1_700, 17_000)
        )
        for it in (few, many):
            print(
                f"{size} replicas, {it.requests} requests in {it.seconds:.0f} s:",
                f"{it.rows_written} rows written, {it.log_bytes / 1e6:.0f} MB of WAL,",
                f"{it.transactions} transactions; {it.rows_kept} rows kept in {it.bytes_kept / 1e6:.1f} MB",
            )
        met.append(many.rows_written < MAX_GROWTH * few.rows_written)
    print("Every target is met." if all(met) else "A target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
