"""Strawberry servers: a careful schema, a careless one, and one that is only published as SDL."""

from collections.abc import Callable
from enum import Enum
from typing import Any

import strawberry
from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from strawberry.extensions import DisableIntrospection
from strawberry.fastapi import GraphQLRouter


def told(description: str) -> Any:
    return strawberry.field(description=description)


def answers(description: str) -> Callable[[Callable[..., Any]], Any]:
    return lambda resolver: strawberry.field(resolver=resolver, description=description)


@strawberry.type(description="Something that gives light.")
class Lamp:
    id: strawberry.ID = told("It never changes.")
    lumens: int = told("How bright it is.")
    watts: int = strawberry.field(deprecation_reason="Use `lumens`.")


@strawberry.type(description="Where a page ends.")
class PageInfo:
    has_next_page: bool = told("Whether more follow.")
    end_cursor: str | None = told("Pass it as `after`.")


@strawberry.type(description="One page of lamps.")
class LampConnection:
    nodes: list[Lamp] = told("In the order of their ids.")
    page_info: PageInfo = told("How to go on.")


@strawberry.enum(description="How far a job has come.")
class Status(Enum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


@strawberry.type(description="A copy of every lamp, in the making.")
class Export:
    id: strawberry.ID = told("Poll with it.")
    status: Status = told("Poll until it is DONE.")


@strawberry.type(description="Why a change was turned down.")
class UserError:
    code: str = told("For programs.")
    message: str = told("For people.")


@strawberry.type(description="What a removal did.")
class Removal:
    errors: list[UserError] = told("Empty if all went well.")


@strawberry.type
class Query:
    @answers("The lamps that are for sale.")
    def lamps(self, first: int = 20, after: str | None = None) -> LampConnection:
        page = PageInfo(has_next_page=False, end_cursor=None)
        return LampConnection(nodes=[], page_info=page)

    @answers("Looks an export up.")
    def export(self, id: strawberry.ID) -> Export:
        return Export(id=id, status=Status.DONE)


@strawberry.type
class Mutation:
    @answers("Starts an export.")
    def start_export(self) -> Export | UserError:
        return UserError(code="BUSY", message="One is under way.")

    @answers("Removes several lamps.")
    def remove_lamps(self, ids: list[strawberry.ID]) -> Removal:
        return Removal(errors=[])


@strawberry.type
class Thing:
    name: str


@strawberry.type
class PoorQuery:
    @strawberry.field
    def things(self) -> list[Thing]:
        return []


@strawberry.type
class PoorMutation:
    @strawberry.field
    def import_catalogue(self, url: str) -> bool:
        return bool(url)


def serving(schema: strawberry.Schema) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.include_router(GraphQLRouter(schema), prefix="/graphql")

    @app.get("/")
    def home() -> Response:
        return HTMLResponse("<!doctype html><title>Lamps</title><h1>Lamps</h1>")

    return app


def good(_: str) -> FastAPI:
    return serving(strawberry.Schema(Query, Mutation))


def poor(_: str) -> FastAPI:
    return serving(strawberry.Schema(PoorQuery, PoorMutation))


def closed(_: str) -> FastAPI:
    schema = strawberry.Schema(Query, Mutation, extensions=[DisableIntrospection])
    app = serving(schema)

    @app.get("/schema.graphql")
    def sdl() -> Response:
        return PlainTextResponse(schema.as_str())

    return app
