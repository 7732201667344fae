"""The proxies that the benchmark compares, each with one worker, and how they are run."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import proxy_site

PATIENCE_SECONDS = 30
AGENT_RANGES = '{"prefixes": [{"ipv4Prefix": "203.0.113.0/28"}]}'


@dataclass
class Bench:
    """What all servers share."""

    binaries: Path
    # Its key is in the same file.
    certificate: Path
    origin_port: int
    load_core: int
    proxy_core: int


@dataclass
class Place:
    """What one server has to itself."""

    folder: Path
    port: int
    tls_port: int
    admin_port: int

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return str(self.folder / name)


Command = Callable[[Bench, Place], list[str]]


@dataclass
class Running:
    pid: int
    place: Place

    def cpu_seconds(self) -> float:
        """User and system time, of all its threads."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def memory(self, field: str) -> int:
        """VmRSS or its peak, VmHWM, in bytes."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024

    def admin(self, path: str) -> str:
        connection = HTTPConnection(
            "127.0.0.1", self.place.admin_port, timeout=PATIENCE_SECONDS
        )
        connection.request("GET", path)
        return connection.getresponse().read().decode()

    def metric(self, family: str, label: str = "") -> float:
        lines = self.admin("/metrics").splitlines()
        series = (line for line in lines if line.startswith(f"crawlsight_{family}"))
        return sum(float(line.rsplit(" ", 1)[1]) for line in series if label in line)


def nginx_with(place: Place, http: str) -> list[str]:
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    text = f"""daemon off; master_process off; pid pid; worker_rlimit_nofile 16384;
        events {{ worker_connections 4096; }}
        http {{ access_log off; keepalive_requests 100000000; {temporary} {http} }}"""
    return [
        "nginx",
        "-p",
        str(place.folder),
        "-e",
        "stderr",
        "-c",
        place.write("conf", text),
    ]


def origin(_: Bench, place: Place) -> list[str]:
    return nginx_with(place, proxy_site.settings(place.port))


def nginx(tuning: str) -> Command:
    def command(bench: Bench, place: Place) -> list[str]:
        http = f"""upstream origin {{
                server 127.0.0.1:{bench.origin_port}; keepalive 128; keepalive_requests 100000000;
            }}
            server {{
                listen 127.0.0.1:{place.port}; listen 127.0.0.1:{place.tls_port} ssl;
                ssl_protocols TLSv1.2 TLSv1.3;
                ssl_certificate {bench.certificate}; ssl_certificate_key {bench.certificate};
                location / {{
                    proxy_pass http://origin; proxy_http_version 1.1; {tuning}
                    proxy_set_header Connection ""; proxy_set_header Host $http_host;
                    proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
                    proxy_set_header X-Forwarded-Proto $scheme;
                }}
            }}"""
        return nginx_with(place, http)

    return command


def haproxy(bench: Bench, place: Place) -> list[str]:
    text = f"""global
        nbthread 1
        maxconn 4096
    listen proxy
        mode http
        timeout connect 5s
        timeout client 60s
        timeout server 60s
        bind 127.0.0.1:{place.port}
        bind 127.0.0.1:{place.tls_port} ssl crt {bench.certificate}
        option forwardfor
        http-reuse always
        server origin 127.0.0.1:{bench.origin_port}\n"""
    return ["haproxy", "-db", "-f", place.write("conf", text)]


def bare_pingora(bench: Bench, place: Place) -> list[str]:
    addresses = [
        f"127.0.0.1:{port}" for port in [bench.origin_port, place.port, place.tls_port]
    ]
    return [
        str(bench.binaries / "bare-pingora"),
        *addresses,
        *[str(bench.certificate)] * 2,
    ]


def crawlsight(bench: Bench, place: Place) -> list[str]:
    """The audit is at its defaults. Grades are off, since the first would fall in every run."""
    place.write("agent.json", AGENT_RANGES)
    text = f"""listen = "127.0.0.1:{place.port}"
        admin = "127.0.0.1:{place.admin_port}"
        data_dir = "data"
        threads = 1
        offline = true
        trusted_proxies = ["127.0.0.1"]
        site = [{{ origin = "http://127.0.0.1:{bench.origin_port}" }}]
        grade.every = "never"
        identity.ranges.GPTBot = "agent.json"
        tls.listen = "127.0.0.1:{place.tls_port}"
        tls.certificate = [{{ chain = "{bench.certificate}" }}]"""
    return [
        str(bench.binaries / "crawlsight"),
        "serve",
        "--config",
        place.write("conf", text),
    ]


PROXIES: dict[str, Command] = {
    "crawlsight": crawlsight,
    "bare Pingora": bare_pingora,
    "nginx": nginx(""),
    "nginx, tuned": nginx(
        "proxy_buffering off; proxy_buffer_size 64k; proxy_busy_buffers_size 64k;"
        "proxy_buffers 4 64k;"
    ),
    "HAProxy": haproxy,
}


def wait_until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise SystemExit(f"gave up waiting until {what}")
        time.sleep(0.01)


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [
            held.enter_context(socket.create_server(("127.0.0.1", 0)))
            for _ in range(count)
        ]
        return [bound.getsockname()[1] for bound in sockets]


@contextmanager
def running(command: Command, bench: Bench, core: int) -> Iterator[Running]:
    """A new process with all its threads on one core."""
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w+") as log:
        place = Place(Path(folder), *free_ports(3))
        arguments = command(bench, place)
        pinned = ["taskset", "-c", str(core), *arguments]
        process = subprocess.Popen(pinned, stdout=log, stderr=log)

        def listens() -> bool:
            if process.poll() is not None:
                raise SystemExit(f"{arguments[0]} ended:\n{Path(log.name).read_text()}")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", place.port)) == 0

        try:
            wait_until(f"{arguments[0]} listens", listens)
            server = Running(process.pid, place)
            if command is crawlsight:
                wait_until(
                    "it has started",
                    lambda: "metrics are" in Path(log.name).read_text(),
                )
                wait_until("it is ready", lambda: server.admin("/readyz") == "ready\n")
            yield server
        finally:
            process.kill()
            process.wait()
