"""The routes put together, with their errors, their description and the explorer."""

from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from nextwave.errors import NextwaveError
from nextwave.server.guard import Guard, Refusal
from nextwave.server.metrics import Timer, registry_for
from nextwave.server.reads import add_questions
from nextwave.server.replica import Replica
from nextwave.server.settings import Settings
from nextwave.server.writes import add_writes

EXPLORER = Path(__file__).parent.parent / "explorer"
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; script-src 'self'; object-src 'none'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # so that an upgrade never mixes old scripts with new
}


class Error(BaseModel):
    error: str
    field: str | None


class Health(BaseModel):
    status: Literal["ok", "degraded"]


class _Explorer(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_PAGE_HEADERS)
        return response


def app_for(replica: Replica, settings: Settings) -> FastAPI:
    # FastAPI's pages for browsing the API are off: they load their scripts from the network.
    app = FastAPI(title="nextwave", version=version("nextwave"), docs_url=None, redoc_url=None)
    registry, explorer = registry_for(replica), _Explorer(directory=EXPLORER, check_dir=False)

    @app.get("/healthz", response_model=Health, operation_id="health")
    async def health() -> Response:
        """200 while questions are answered. It is "degraded" while the database is away."""
        return JSONResponse({"status": "ok" if replica.connected else "degraded"})

    refused = {"4XX": {"model": Error, "description": "Refused: the error says why."}}
    away = {503: {"model": Error, "description": "The database is away. Send it again."}}
    add_questions(app, replica, refused)
    add_writes(app, replica, refused | away)

    @app.get("/metrics", response_class=Response, operation_id="metrics")
    def metrics() -> Response:
        """Measurements for Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page(request: Request) -> Response:
        return await explorer.get_response("index.html", request.scope)

    app.mount("/static", explorer, "static")
    for kind in (NextwaveError, ValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(Guard, settings)
    app.add_middleware(Timer, registry)
    _describe_keys(app.openapi(), required=bool(settings.key))
    return app


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, NextwaveError):
        return Refusal(422, str(error), error.field)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place, cause = first["loc"], first["msg"].removeprefix("Value error, ")
        field = next((part for part in place if isinstance(part, str)), "body")
        row = f"Row {place[0] + 1}: " if place and isinstance(place[0], int) else ""
        if first["type"] == "extra_forbidden":
            cause = "not known here. See /openapi.json for the names"
        return Refusal(422, f"{row}{field}: {cause[0].lower()}{cause[1:]}.", field)
    if isinstance(error, HTTPException):
        detail: Any = error.detail
        message, field = detail if isinstance(detail, tuple) else (f"{detail}.", None)
        return Refusal(error.status_code, message, field, **(error.headers or {}))
    if isinstance(error, ClientDisconnect):
        return Refusal(400, "The body ended early.", "body")
    return Refusal(500, "Something went wrong in the server. Its log has the cause.", None)


def _describe_keys(document: dict[str, Any], required: bool) -> None:
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for operation in operations.values() if path.startswith("/v1/") else ():
            operation["security"] = [{"key": []}] if required else [{"key": []}, {}]
