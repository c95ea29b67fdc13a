"""What routes share: the service, and the form of errors."""

from typing import Annotated

from fastapi import Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict

from elmwatch_service.service import Service


async def _service(request: Request) -> Service:
    return request.app.state.service


TheService = Annotated[Service, Depends(_service)]
ModelName = Annotated[str | None, Query(description="A name from `GET /v1/models`, never a path.")]


class Problem(BaseModel):
    """The cause and the remedy."""

    detail: str


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    # A message may quote the request, in which JSON can spell what UTF-8 cannot.
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)
