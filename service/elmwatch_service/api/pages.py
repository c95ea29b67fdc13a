"""The console's files and the API reference. Neither loads anything from outside."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

HERE = Path(__file__).parent
CONSOLE = HERE.parent / "console"

_LOCKED = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
HEADERS = {
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": f"{_LOCKED}; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; require-trusted-types-for 'script'",
}


class _ConsoleFiles(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(HEADERS)
        return response


def add_pages(app: FastAPI) -> None:
    app.add_route("/", _console, include_in_schema=False)
    app.add_route("/docs", _reference, include_in_schema=False)
    app.mount("/console", _ConsoleFiles(directory=CONSOLE))


def _console(request: Request) -> Response:
    return FileResponse(CONSOLE / "index.html", headers=HEADERS)


def _reference(request: Request) -> Response:
    from jinja2 import Template

    template = Template((HERE / "reference.html").read_text(encoding="utf-8"), autoescape=True)
    policy = {"Content-Security-Policy": f"{_LOCKED}; style-src 'unsafe-inline'"}
    return HTMLResponse(template.render(api=request.app.openapi()), headers=HEADERS | policy)
