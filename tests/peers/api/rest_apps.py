"""A FastAPI app written with care, and one left at the framework's defaults."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Header, Request, Response, Security
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import OAuth2AuthorizationCodeBearer
from pydantic import BaseModel
from starlette.exceptions import HTTPException

SCOPES = {"lamps:read": "See lamps", "lamps:write": "Change lamps"}
RESOURCE_PATH = "/.well-known/oauth-protected-resource"
Key = Annotated[str | None, Header(alias="Idempotency-Key")]


class Lamp(BaseModel):
    id: str
    name: str
    watts: int | None = None


class Lamps(BaseModel):
    data: list[Lamp]
    next_cursor: str | None = None


class Export(BaseModel):
    id: str
    status: Literal["queued", "running", "done", "failed"]


class Problem(BaseModel):
    code: str
    message: str


class Part(BaseModel):
    name: str
    parts: list["Part"] = []


def page(body: str) -> HTMLResponse:
    return HTMLResponse(f"<!doctype html><title>Lamps</title><main>{body}</main>")


def lamp_routes(url: str) -> APIRouter:
    oauth = OAuth2AuthorizationCodeBearer(
        f"{url}/oauth/authorize", f"{url}/oauth/token", scopes=SCOPES
    )
    reads, writes = ([Security(oauth, scopes=[scope])] for scope in SCOPES)
    errors: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem}}
    api = APIRouter(prefix="/v1", responses=errors)

    @api.get("/lamps")
    def list_lamps(cursor: str | None = None, limit: int = 20) -> Lamps:
        """Lists the lamps that are for sale."""
        return Lamps(data=[Lamp(id="1", name="Desk lamp")])

    @api.get("/favourites", dependencies=reads)
    def list_favourites(cursor: str | None = None, limit: int = 20) -> Lamps:
        """Lists the lamps that you have marked."""
        return Lamps(data=[])

    @api.post("/lamps/batch", status_code=201, dependencies=writes)
    def add_lamps(lamps: list[Lamp], key: Key = None) -> list[Lamp]:
        """Adds several lamps at once."""
        return lamps

    @api.post("/exports", status_code=202, dependencies=writes)
    def start_export(key: Key = None) -> Export:
        """Starts an export of every lamp."""
        return Export(id="1", status="queued")

    @api.get("/exports/{export_id}", dependencies=reads)
    def get_export(export_id: str) -> Export:
        """Says how far an export has come."""
        return Export(id=export_id, status="done")

    return api


def good(url: str) -> FastAPI:
    app = FastAPI(
        title="Lamps",
        description="A deprecated operation keeps working for 12 months.",
        openapi_url="/v1/spec",
    )
    app.include_router(lamp_routes(url))

    @app.middleware("http")
    async def limit(
        request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = await answer(request)
        response.headers["RateLimit"] = '"hour";r=999;t=3600'
        return response

    @app.exception_handler(HTTPException)
    def explain(_: Request, error: HTTPException) -> Response:
        hint = {"WWW-Authenticate": f'Bearer resource_metadata="{url}{RESOURCE_PATH}"'}
        headers = hint if error.status_code == 401 else error.headers
        problem = Problem(code=str(error.status_code), message=error.detail)
        return JSONResponse(problem.model_dump(), error.status_code, headers)

    @app.get("/", include_in_schema=False)
    def home() -> Response:
        return page('<a href="/docs">Reference</a> <a href="/quickstart">Start</a>')

    @app.get("/quickstart", include_in_schema=False)
    def quickstart() -> Response:
        return page(
            '<p><a href="/signup">Sign up</a>, and create an API key in Settings.</p>'
            f"<pre>curl {url}/v1/lamps</pre>"
            "<p>In test mode, keys start with <code>lk_test_</code>.</p>"
        )

    @app.get(RESOURCE_PATH, include_in_schema=False)
    def resource() -> dict[str, Any]:
        return {"resource": url, "authorization_servers": [url]}

    @app.get("/.well-known/oauth-authorization-server", include_in_schema=False)
    def server() -> dict[str, Any]:
        return {
            "issuer": url,
            "authorization_endpoint": f"{url}/oauth/authorize",
            "token_endpoint": f"{url}/oauth/token",
            "response_types_supported": ["code"],
            "scopes_supported": list(SCOPES),
        }

    return app


def poor(_: str) -> FastAPI:
    app = FastAPI()

    @app.exception_handler(404)
    def lost(_: Request, __: Exception) -> Response:
        return HTMLResponse("<html><h1>Lost</h1></html>", 404)

    @app.get("/")
    def home() -> Response:
        return page("<h1>Lamps</h1>")

    @app.get("/lamps", response_model=None)
    def list_lamps() -> list[Any]:
        return []

    @app.get("/stats", response_model=None)
    def stats() -> None:
        raise HTTPException(503)

    @app.post("/lamps", response_model=None)
    def add(part: Part) -> None:
        pass

    @app.post("/lamps/export", response_model=None)
    def export() -> None:
        pass

    return app
