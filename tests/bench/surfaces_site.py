"""The docs site with every surface: REST, GraphQL, MCP with an App, sign-in and payments."""

import asyncio
import json
from pathlib import Path
from typing import Any

from docs_site import Site

ROUTES = Path(__file__).resolve().parents[1] / "fixtures/every-surface.json"
MORE_PATHS = 200


class SurfacesSite(Site):
    routes: dict[str, tuple[int, dict[str, str], str]]

    def start(self) -> "SurfacesSite":
        super().start()
        self.routes = {}
        for route in json.loads(ROUTES.read_text().replace("ROOT", self.url)):
            body = route["body"]
            if route["request"] == "GET /openapi.json":
                enlarge(body)
            text = body if isinstance(body, str) else json.dumps(body)
            status = route.get("status", 200)
            self.routes[route["request"]] = (status, route["headers"], text)
        return self

    async def serve(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
                method, target = head.split(" ")[:2]
                lines = head.lower().split("\r\n")[1:]
                headers = dict(line.split(": ", 1) for line in lines if ": " in line)
                sent = await reader.readexactly(int(headers.get("content-length", 0)))
                self.requests += 1
                path, message = target.split("?")[0], json.loads(sent or "{}")
                status, fields, text = self.route(method, path, headers, message)
                body = text.replace('"ID"', json.dumps(message.get("id"))).encode()
                fields = {**fields, "content-length": str(len(body))}
                start = "".join(
                    f"{name}: {value}\r\n" for name, value in fields.items()
                )
                body = b"" if method == "HEAD" else body
                writer.write(f"HTTP/1.1 {status} -\r\n{start}\r\n".encode() + body)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    def route(
        self, method: str, path: str, headers: dict[str, str], message: Any
    ) -> tuple[int, dict[str, str], str]:
        for request in (f"{method} {path} {message.get('method')}", f"{method} {path}"):
            if request in self.routes:
                return self.routes[request]
        reply = self.answer(path, headers)
        return (
            reply.status,
            {"content-type": reply.content_type, "vary": "Accept"},
            reply.body,
        )


def enlarge(description: Any) -> None:
    """Makes it as long as that of a large API."""
    paths, schemas = description["paths"], description["components"]["schemas"]
    item = json.dumps(paths["/lamps"])
    field = {"type": "string", "description": "One of the things that it has."}
    for nth in range(MORE_PATHS):
        schemas[f"Part{nth}"] = {
            "properties": {f"field{it}": field for it in range(20)}
        }
        paths[f"/parts/kind{nth}"] = json.loads(item.replace("Lamp", f"Part{nth}"))
