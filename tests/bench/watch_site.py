"""A site of listed pages in ten sections, and the faults that a release can give it."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

HOST = "shop.example"
SECTIONS = ["docs", "blog", "cartridges", "news", "help"]
SECTIONS += ["guides", "shop", "jobs", "press", "events"]
CRAWLER = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)"
AI_NAMES = ["GPT", "OAI-", "Claude", "Perplexity", "CCBot"]
URLS_IN_A_SITEMAP = 50_000
SHELL = '<html lang=en><title>App</title><div id="root"></div><script src="/app.js"></script>'
ARTICLE = (
    "This lamp has an arm that turns in three places and stays where you leave it. "
    "Its shade is spun from one sheet of brass, and its foot is heavy enough for any desk. "
    "We ship it within two days, and take it back within thirty."
)


@dataclass(frozen=True)
class Request:
    path: str
    user_agent: str
    has_cookie: bool
    count: int

    def is_ai(self) -> bool:
        return any(name in self.user_agent for name in AI_NAMES)

    def is_docs(self) -> bool:
        return self.path.startswith("/docs/")


@dataclass(frozen=True)
class Reply:
    status: int
    body: str = ""
    kind: str = "text/html"
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0

    def edited(self, old: str, new: str) -> "Reply":
        return replace(self, body=self.body.replace(old, new))


@dataclass(frozen=True)
class Fault:
    name: str
    check: str
    hits: Callable[[Request], bool]
    change: Callable[[Reply], Reply]
    # Only a real crawler's requests can show it.
    needs_crawler: bool = False


def is_robots(request: Request) -> bool:
    return request.path == "/robots.txt"


def disallow(prefix: str) -> Callable[[Reply], Reply]:
    return lambda it: it.edited("/private", f"/private\nDisallow: {prefix}")


def status(code: int) -> Callable[[Reply], Reply]:
    return lambda _: Reply(code, "No")


def is_ai_on_docs(request: Request) -> bool:
    return request.is_docs() and request.is_ai()


FAULTS = [
    Fault("Disallow: /docs/", "robots-policy", is_robots, disallow("/docs/")),
    Fault("Disallow: /cart", "robots-policy", is_robots, disallow("/cart")),
    Fault(
        "noindex on a section",
        "indexable",
        Request.is_docs,
        lambda it: it.edited("<title>", "<meta name=robots content=noindex><title>"),
    ),
    Fault(
        "An empty shell",
        "content-without-js",
        Request.is_docs,
        lambda _: Reply(200, SHELL),
    ),
    Fault("404 for everyone", "page-status", Request.is_docs, status(404)),
    Fault("500 for everyone", "page-status", Request.is_docs, status(500)),
    Fault(
        "Canonical on staging",
        "canonical-link",
        lambda it: "." not in it.path,
        lambda it: it.edited(f"//{HOST}", "//staging.invalid"),
    ),
    Fault("A section refuses agents", "agent-access", is_ai_on_docs, status(403)),
    Fault(
        "The sitemap refuses agents",
        "agent-access",
        lambda it: it.path == "/sitemap.xml" and it.is_ai(),
        status(403),
    ),
    Fault(
        "llms.txt refuses agents",
        "agent-access",
        lambda it: it.path == "/llms.txt" and it.is_ai(),
        status(403),
    ),
    Fault(
        "Googlebot refused on /blog/",
        "agent-access",
        lambda it: it.path.startswith("/blog/") and "Googlebot" in it.user_agent,
        status(403),
    ),
    Fault(
        "404 for people, 200 for agents",
        "content-parity",
        lambda it: it.is_docs() and "compatible;" not in it.user_agent,
        status(404),
    ),
    Fault(
        "429 nine times in ten",
        "agent-access",
        lambda it: it.is_ai() and it.count % 10 != 0,
        status(429),
        needs_crawler=True,
    ),
    Fault(
        "8 s for agents who wait 5",
        "agent-access",
        is_ai_on_docs,
        lambda it: replace(it, delay=8),
        needs_crawler=True,
    ),
    Fault(
        "A cookie loop",
        "agent-access",
        lambda it: it.is_docs() and not it.has_cookie,
        lambda _: Reply(302, headers={"Set-Cookie": "seen=1; Path=/"}),
        needs_crawler=True,
    ),
    Fault(
        "Brotli that was not accepted",
        "agent-access",
        lambda it: it.is_docs() and it.user_agent == CRAWLER,
        lambda it: replace(it, headers={"Content-Encoding": "br"}),
        needs_crawler=True,
    ),
    Fault(
        "A price for the exact User-Agent",
        "content-parity",
        lambda it: it.is_docs() and it.user_agent == CRAWLER,
        lambda it: it.edited("$49.00", "$39.00"),
        needs_crawler=True,
    ),
]


class Site:
    def __init__(self, pages: int) -> None:
        self.pages = pages
        self.fault: Fault | None = None
        self.url = ""
        # When each of crawlsight's own fetches came, and its path.
        self.fetches: list[tuple[float, str]] = []
        self.agents_requests = 0

    def path(self, nth: int) -> str:
        section = SECTIONS[nth % len(SECTIONS)]
        return f"/{section}/a-brass-lamp-for-the-desk-{nth // len(SECTIONS)}"

    def sitemap(self, part: int) -> Reply:
        pages = range(self.pages)[part * URLS_IN_A_SITEMAP :][:URLS_IN_A_SITEMAP]
        urls = (f"<url><loc>https://{HOST}{self.path(it)}</loc></url>" for it in pages)
        return Reply(200, f"<urlset>{''.join(urls)}</urlset>", "text/xml")

    def healthy(self, path: str) -> Reply:
        if path == "/robots.txt":
            parts = range(1, -(-self.pages // URLS_IN_A_SITEMAP))
            names = ["sitemap.xml", *(f"sitemap-{part}.xml" for part in parts)]
            lines = "".join(f"Sitemap: https://{HOST}/{name}\n" for name in names)
            return Reply(
                200, f"User-agent: *\nDisallow: /private\n\n{lines}", "text/plain"
            )
        if (
            path.startswith("/sitemap")
            and (part := path[8:-4].lstrip("-") or "0").isdigit()
        ):
            return self.sitemap(int(part))
        if path == "/llms.txt":
            link = f"- [A lamp](https://{HOST}{self.path(0)})"
            return Reply(
                200,
                f"# Lamps\n\n> Lamps for desks.\n\n## Docs\n\n{link}\n",
                "text/plain",
            )
        if path != "/" and not (path.split("/")[1] in SECTIONS and path[-1].isdigit()):
            return Reply(404, "Not found")
        return Reply(
            200,
            f"<!doctype html><html lang=en><title>Lamps at {path}</title>"
            f'<link rel=canonical href="https://{HOST}{path}">'
            f"<main><h1>Lamps at {path}</h1><p>{ARTICLE}</p><p>It costs $49.00.</p></main>",
        )

    def answer(self, path: str, user_agent: str, has_cookie: bool) -> Reply:
        request = Request(path, user_agent, has_cookie, self.agents_requests)
        self.agents_requests += request.is_ai()
        reply, fault = self.healthy(path), self.fault
        return fault.change(reply) if fault and fault.hits(request) else reply


@contextlib.contextmanager
def serving(pages: int) -> Iterator[Site]:
    site = Site(pages)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = self.path.split("?")[0]
            if "x-crawlsight" in self.headers:
                site.fetches.append((time.monotonic(), path))
            user_agent = self.headers.get("User-Agent", "")
            reply = site.answer(path, user_agent, "Cookie" in self.headers)
            time.sleep(reply.delay)
            body = reply.body.encode()
            with contextlib.suppress(ConnectionError):
                self.send_response(reply.status)
                self.send_header("Content-Type", reply.kind)
                self.send_header("Content-Length", str(len(body)))
                if reply.status == 302:
                    self.send_header("Location", path)
                for name, value in reply.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(5,), daemon=True).start()
        site.url = f"http://127.0.0.1:{server.server_port}"
        yield site
