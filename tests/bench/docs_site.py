"""A docs site on loopback for the grade benchmark, in four conditions."""

import asyncio
import threading
from dataclasses import dataclass
from typing import Literal, get_args

Condition = Literal["healthy", "blocking", "cloaking", "empty shell"]
CONDITIONS: tuple[Condition, ...] = get_args(Condition)

AI_NAMES = ("gptbot", "oai-", "chatgpt", "claude", "ccbot", "perplexity")
HTML = "text/html; charset=utf-8"
MARKDOWN = "text/markdown; charset=utf-8"
SHELL = (
    '<!doctype html><html lang="en"><head><title>Lamp docs</title></head>'
    '<body><div id="root"></div><script src="/app.js"></script></body></html>'
)
SECTIONS = ("Installation", "Configuration", "Usage", "Care", "Repairs", "Parts")
PARAGRAPHS_A_SECTION = 12


@dataclass
class Reply:
    status: int
    content_type: str
    body: str
    link: str = ""


@dataclass
class Site:
    pages: int
    condition: Condition = "healthy"
    url: str = ""
    requests: int = 0

    def start(self) -> "Site":
        """Serves on a free port until the program ends."""
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(
            asyncio.start_server(self.serve, "127.0.0.1", 0)
        )
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()
        return self

    async def serve(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
                first, *lines = head.lower().split("\r\n")
                headers = dict(line.split(": ", 1) for line in lines if ": " in line)
                self.requests += 1
                reply = self.answer(head.split(" ")[1].split("?")[0], headers)
                body = reply.body.encode()
                link = f"Link: {reply.link}\r\n" if reply.link else ""
                start = (
                    f"HTTP/1.1 {reply.status} -\r\nContent-Type: {reply.content_type}\r\n"
                    f"Vary: Accept\r\n{link}Content-Length: {len(body)}\r\n\r\n"
                )
                writer.write(
                    start.encode() + (b"" if first.startswith("head") else body)
                )
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    def answer(self, path: str, headers: dict[str, str]) -> Reply:
        is_ai = any(name in headers.get("user-agent", "") for name in AI_NAMES)
        if is_ai and self.condition == "blocking":
            return Reply(403, "text/plain", "Forbidden")
        page = path.removesuffix(".md").removesuffix("index")
        number = page.removeprefix("/docs/")
        if page != "/" and not (number.isdigit() and 0 < int(number) < self.pages):
            return self.file(path)
        topic = "otters" if is_ai and self.condition == "cloaking" else "lamps"
        if self.condition == "empty shell":
            return Reply(200, HTML, SHELL)
        if path.endswith(".md") or "text/markdown" in headers.get("accept", ""):
            canonical = f'<{self.url}{page}>; rel="canonical"'
            return Reply(200, MARKDOWN, self.markdown(page, topic), canonical)
        return Reply(200, HTML, self.html(page, topic))

    def file(self, path: str) -> Reply:
        if path == "/robots.txt":
            text = f"User-agent: *\nAllow: /\nSitemap: {self.url}/sitemap.xml\n"
            return Reply(200, "text/plain", text)
        if path == "/sitemap.xml":
            urls = "".join(
                f"<url><loc>{self.url}{page}</loc><lastmod>2026-01-01</lastmod></url>"
                for page in self.paths()
            )
            space = "http://www.sitemaps.org/schemas/sitemap/0.9"
            return Reply(
                200, "application/xml", f'<urlset xmlns="{space}">{urls}</urlset>'
            )
        if path in ("/llms.txt", "/sitemap.md"):
            links = "".join(
                f"- [Page {page}]({self.url}{mirror_of(page)}): about lamps\n"
                for page in self.paths()[:100]
            )
            text = f"# Lamp docs\n\n> How to fit and mend lamps.\n\n## Pages\n\n{links}"
            return Reply(200, "text/plain" if path == "/llms.txt" else MARKDOWN, text)
        return Reply(404, "text/plain", "Not found")

    def paths(self) -> list[str]:
        return ["/", *(f"/docs/{number}" for number in range(1, self.pages))]

    def markdown(self, page: str, topic: str) -> str:
        front = (
            f"---\ntitle: Lamp docs {page}\ndescription: How to fit and mend lamps.\n"
            f"canonical_url: {self.url}{page}\nlast_updated: 2026-01-01\n---\n\n"
        )
        body = "".join(
            f"## {name}\n\n"
            + "".join(f"{text}\n\n" for text in prose(page, name, topic))
            for name in SECTIONS
        )
        index = "See [llms.txt](/llms.txt) for all pages."
        return f"{front}# Lamp docs {page}\n\n> {index}\n\n{body}"

    def html(self, page: str, topic: str) -> str:
        title = f"Lamp docs {page}"
        about = "How to fit, use and mend the lamps that we make, one step at a time."
        body = "".join(
            f"<h2>{name}</h2>"
            + "".join(f"<p>{text}</p>" for text in prose(page, name, topic))
            for name in SECTIONS
        )
        links = "".join(f'<a href="{path}">{path}</a> ' for path in self.paths()[:10])
        return (
            f'<!doctype html><html lang="en"><head><title>{title}</title>'
            f'<meta name="description" content="{about}">'
            f'<meta property="og:title" content="{title}">'
            f'<meta property="og:description" content="{about}">'
            f'<link rel="canonical" href="{self.url}{page}">'
            f'<link rel="alternate" type="text/markdown" href="{mirror_of(page)}">'
            '<script type="application/ld+json">{"@context": "https://schema.org", '
            f'"@type": "TechArticle", "headline": "{title}", "dateModified": "2026-01-01"}}'
            f"</script></head><body><nav>{links}</nav><main><h1>{title}</h1>"
            '<p>See <a href="/llms.txt">llms.txt</a> for all pages.</p>'
            f"{body}</main></body></html>"
        )


def mirror_of(page: str) -> str:
    return "/index.md" if page == "/" else f"{page}.md"


def prose(page: str, section: str, topic: str) -> list[str]:
    if topic == "otters":
        return ["Otters hold hands while they sleep, so that none drifts away."]
    return [
        f"Step {step} of {section.lower()} on {page}: loosen the brass collar, lift the "
        "shade from its seat, and check that the cord runs freely through the arm "
        "before you tighten each joint again by hand."
        for step in range(PARAGRAPHS_A_SECTION)
    ]
