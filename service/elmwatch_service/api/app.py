"""Joins the routes, the errors and the two middlewares into one application."""

from importlib.metadata import version
from typing import Any

import anyio
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from elmwatch.errors import InputError
from elmwatch_service.api import actions, captures, health, incidents, models, pages, predict
from elmwatch_service.api.access import HEALTH_ROUTES, Access
from elmwatch_service.api.common import Problem, problem
from elmwatch_service.api.one_record import OneRecordShortcut
from elmwatch_service.metrics import create_registry
from elmwatch_service.service import Service

ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request cannot be used."},
    "503": {"model": Problem, "description": "A part of the service has failed."},
}


def create_app(service: Service, token: str | None = None) -> ASGIApp:
    app = FastAPI(
        title="elmwatch",
        version=version("elmwatch"),
        description="Times are seconds since 1970.",
        docs_url=None,  # FastAPI's own pages load their scripts from another site
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.state.registry = create_registry(service)
    app.state.large_bodies = anyio.Semaphore(predict.LARGE_AT_ONCE)
    for routes in (predict, captures, incidents, actions, models, health):
        app.include_router(routes.router, responses=ERRORS)
    pages.add_pages(app)
    if token:
        _document_token(app)

    for error in (InputError, RequestValidationError, ClientDisconnect, OSError):
        app.add_exception_handler(error, _explain)
    return Access(OneRecordShortcut(app, service), token)


def _document_token(app: FastAPI) -> None:
    schema = app.openapi()
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}]
    for path in HEALTH_ROUTES:
        schema["paths"][path]["get"]["security"] = []


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return problem(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
    if isinstance(error, OSError):
        return problem(503, str(error))
    if request.headers.get("content-type", "").startswith("multipart/"):
        return problem(400, "Send the file itself, not a form: curl --data-binary @FILE")
    return problem(400, str(error))
