"""The load of the proxy benchmark, and what is measured under it."""

import socket
import ssl
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from http.client import HTTPConnection

from proxy_servers import PATIENCE_SECONDS, PROXIES, Bench, Running, running, wait_until
from proxy_site import PAGES

# Two clients, so that people's latency is measured apart from agents'.
CONNECTIONS = (29, 3)
WARM_UP_BATCH = 25
IDLE_CONNECTIONS = 2000
COMMON = {
    "Host": "shop.example",
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate, br",
}
PERSON = COMMON | {
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
    "Accept-Language": "en-US,en;q=0.5",
    "Connection": "keep-alive",
    "Cookie": "session=0123456789abcdef0123456789abcdef",
    "X-Forwarded-For": "192.0.2.200",
}
# Verified by its address, so that the audit does all it can with each request.
AGENT = COMMON | {
    "User-Agent": "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2)",
    "X-Forwarded-For": "203.0.113.7",
}
SCRIPT = """
local first, pages, sent, made = 0, 0, 0, {}
function init(arguments) first, pages = tonumber(arguments[1]), tonumber(arguments[2]) end
function request()
  sent = (sent + 1) % pages
  made[sent] = made[sent] or wrk.format(nil, wrk.path .. (first + sent))
  return made[sent]
end
function done(summary, latency)
  local e = summary.errors
  local failed = e.connect + e.read + e.write + e.status + e.timeout
  print(summary.requests, failed, latency:percentile(99))
end
"""


@dataclass(frozen=True)
class Case:
    size: str
    agents: int = 0
    pages: str = "stable"
    is_tls: bool = False
    # Times the usual connections.
    crowd: int = 1

    def __str__(self) -> str:
        more = "-tls" * self.is_tls + f"-{self.crowd}x" * (self.crowd > 1)
        return f"{self.size}-{self.agents}%-{self.pages}{more}"

    @property
    def path(self) -> str:
        return f"/{self.pages}/{self.size}/"

    @property
    def visitors(self) -> list[dict[str, str]]:
        return [
            AGENT if self.agents == 100 else PERSON,
            AGENT if self.agents else PERSON,
        ]


@dataclass
class Run:
    requests: int
    seconds: int
    cpu_microseconds: float
    # Of the larger client: people's, unless all are agents.
    p99_milliseconds: float
    peak_bytes: int
    # Of the agents' requests, the share that the audit read with their bodies.
    audited: float | None
    # Of those, the share that got the page checks too.
    page_checked: float | None


def drive(
    bench: Bench, proxy: Running, case: Case, seconds: int, pages: range = range(PAGES)
) -> list[tuple[int, float]]:
    """For each client, its requests and its p99 in milliseconds."""
    script = proxy.place.write("load.lua", SCRIPT)
    scheme, port = (
        ("https", proxy.place.tls_port) if case.is_tls else ("http", proxy.place.port)
    )
    clients = []
    for nth, (connections, visitor) in enumerate(
        zip(CONNECTIONS, case.visitors, strict=True)
    ):
        own = pages[len(pages) // 2 * nth :] if len(pages) > PAGES else pages
        command = [
            "taskset",
            "-c",
            str(bench.load_core),
            "wrk",
            "-t1",
            f"-c{connections * case.crowd}",
        ]
        command += [f"-d{seconds}", "--timeout", str(PATIENCE_SECONDS), "-s", script]
        command += [f"-H{name}: {value}" for name, value in visitor.items()]
        command += [
            f"{scheme}://127.0.0.1:{port}{case.path}",
            "--",
            str(own.start),
            str(len(own)),
        ]
        clients.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    results = []
    for report in [client.communicate()[0] for client in clients]:
        requests, failed, p99 = report.splitlines()[-1].split()
        if int(failed) or not int(requests):
            raise SystemExit(f"requests failed in {case}:\n{report}")
        results.append((int(requests), float(p99) / 1000))
    return results


def await_page_checks(proxy: Running, count: int) -> None:
    wait_until(
        "pages are checked", lambda: proxy.metric("live_checks", '"json-ld"') >= count
    )


def warm_up(proxy: Running, case: Case) -> None:
    """Each page once, slowly enough for the audit to check them all."""
    connection = HTTPConnection("127.0.0.1", proxy.place.port, timeout=PATIENCE_SECONDS)
    for sent in range(1, PAGES + 1):
        connection.request("GET", f"{case.path}{sent - 1}", headers=case.visitors[1])
        connection.getresponse().read()
        if case.agents and sent % WARM_UP_BATCH == 0:
            await_page_checks(proxy, sent)
    connection.close()


def audit_counts(proxy: Running) -> list[float]:
    """Once the audit has caught up: requests counted, those not read, and those not checked."""
    wait_until(
        "the audit has caught up",
        lambda: not proxy.metric("audit_queue_length", "intake"),
    )
    return [
        proxy.metric("agent_requests_total", 'identity="verified"'),
        proxy.metric("audit_dropped_total", "memory")
        + proxy.metric("audit_skipped_total", "overload"),
        proxy.metric("audit_skipped_total", "page_checks"),
    ]


def measure(
    bench: Bench, name: str, case: Case, seconds: int, profile: str | None
) -> Run:
    """`profile` is a file for perf to record to."""
    with (
        running(PROXIES[name], bench, bench.proxy_core) as proxy,
        ExitStack() as ending,
    ):
        warm_up(proxy, case)
        before = audit_counts(proxy) if case.agents else []
        if profile:
            record = [
                "perf",
                "record",
                "-qe",
                "cpu-clock",
                "-o",
                profile,
                "-p",
                str(proxy.pid),
            ]
            ending.enter_context(
                subprocess.Popen([*record, "--", "sleep", str(seconds)])
            )
        began = proxy.cpu_seconds()
        (many, p99), (few, _) = drive(bench, proxy, case, seconds)
        audited = page_checked = None
        if case.agents:
            read, bodiless, unchecked = (
                now - was for now, was in zip(audit_counts(proxy), before, strict=True)
            )
            sent = max(read, few + (many if case.agents == 100 else 0))
            audited, page_checked = (
                (read - bodiless) / sent,
                1 - unchecked / max(read - bodiless, 1),
            )
        cpu = (proxy.cpu_seconds() - began) * 1e6 / (many + few)
        return Run(
            many + few, seconds, cpu, p99, proxy.memory("VmHWM"), audited, page_checked
        )


def flood(bench: Bench, seconds: int) -> list[tuple[int, int]]:
    """Requests so far and peak memory: after one run, and after ten times its requests."""
    case, stride = Case("1m", 100, "changing"), 10_000_000
    with running(PROXIES["crawlsight"], bench, bench.proxy_core) as proxy:
        marks: list[tuple[int, int]] = []
        while not marks or marks[-1][0] < 10 * marks[0][0]:
            pages = range(len(marks) * stride, (len(marks) + 1) * stride)
            sent = sum(
                requests for requests, _ in drive(bench, proxy, case, seconds, pages)
            )
            marks.append((sent + (marks[-1][0] if marks else 0), proxy.memory("VmHWM")))
        return [marks[0], marks[-1]]


def counted_share(bench: Bench, size: str, seconds: int) -> float:
    """Of agents' requests that come as fast as they are served, each for a new URL."""
    with running(PROXIES["crawlsight"], bench, bench.proxy_core) as proxy:
        clients = drive(
            bench, proxy, Case(size, 100, "changing"), seconds, range(10_000_000)
        )
        # wrk leaves out the requests that were under way at its end.
        return min(1, audit_counts(proxy)[0] / sum(requests for requests, _ in clients))


def idle_bytes(bench: Bench, name: str, is_tls: bool) -> float:
    """What each open connection adds to the process, after one request on it."""
    trust = ssl.create_default_context(cafile=bench.certificate)
    with running(PROXIES[name], bench, bench.proxy_core) as proxy, ExitStack() as held:
        port = proxy.place.tls_port if is_tls else proxy.place.port

        def visit() -> None:
            connection = HTTPConnection("127.0.0.1", port)
            connection.sock = socket.create_connection(
                ("127.0.0.1", port), PATIENCE_SECONDS
            )
            connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if is_tls:
                connection.sock = trust.wrap_socket(
                    connection.sock, server_hostname="shop.example"
                )
            held.callback(connection.close)
            connection.request("GET", "/stable/1k/0", headers=PERSON)
            connection.getresponse().read()

        visit()
        before = proxy.memory("VmRSS")
        for _ in range(IDLE_CONNECTIONS):
            visit()
        return (proxy.memory("VmRSS") - before) / IDLE_CONNECTIONS
