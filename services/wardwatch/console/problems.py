"""Refusals, as JSON for the API and as a page for people."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from wardwatch.console.pages.rendering import render
from wardwatch.runtime import errors
from wardwatch_models.errors import InputError

STATUSES: dict[type[Exception], HTTPStatus] = {
    errors.UnauthenticatedError: HTTPStatus.UNAUTHORIZED,
    errors.DeniedError: HTTPStatus.FORBIDDEN,
    errors.NotFoundError: HTTPStatus.NOT_FOUND,
    errors.PreconditionError: HTTPStatus.CONFLICT,
    errors.AbortedError: HTTPStatus.CONFLICT,
    errors.ExhaustedError: HTTPStatus.TOO_MANY_REQUESTS,
    errors.InternalError: HTTPStatus.INTERNAL_SERVER_ERROR,
    errors.UnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
}


class Problem(BaseModel):
    detail: str


DESCRIBED: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Refused; `detail` names the cause"},
    413: {"model": Problem, "description": "The body is too large", "content": {"text/plain": {}}},
    503: {"model": Problem, "description": "The database or another service is away"},
}


def is_api(request: Request) -> bool:
    return request.scope["path"].startswith("/api/")


def status_of(error: Exception) -> HTTPStatus:
    return STATUSES.get(type(error), HTTPStatus.BAD_REQUEST)


def _explained(error: Exception) -> tuple[HTTPStatus, str, Mapping[str, str] | None]:
    if isinstance(error, HTTPException):
        return HTTPStatus(error.status_code), error.detail, error.headers
    if isinstance(error, RequestValidationError):  # Its own text would quote the input, which may be a password.
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][1:])) if first["type"] != "json_invalid" else ""
        return HTTPStatus.BAD_REQUEST, f"{field or 'body'}: {first['msg'].removeprefix('Value error, ')}", None
    if not isinstance(error, InputError):
        return HTTPStatus.INTERNAL_SERVER_ERROR, "the console failed; its log says why", None
    is_stranger = isinstance(error, errors.UnauthenticatedError)
    return status_of(error), str(error), {"WWW-Authenticate": "Bearer"} if is_stranger else None


def wrong_method(request: Request, _: Exception) -> Response:
    """The router's own answer names only one of a path's methods."""
    routes = (
        route for route in iter_route_contexts(request.app.routes) if route.path_regex.match(request.scope["path"])
    )
    allowed = ", ".join(sorted({method for route in routes for method in route.methods or ("GET",)}))
    return refusal(request, HTTPException(HTTPStatus.METHOD_NOT_ALLOWED, f"use {allowed}", {"Allow": allowed}))


def refusal(request: Request, error: Exception) -> Response:
    status, detail, headers = _explained(error)
    detail = detail[:1000].encode(errors="replace").decode()
    if is_api(request):
        return JSONResponse({"detail": detail}, status, headers)
    return HTMLResponse(render("problem.html", status=status, detail=detail), status, headers)
