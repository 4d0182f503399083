"""Signing in and out, and choosing a password."""

import re
import secrets
from http import HTTPStatus
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from wardwatch.console.access import passwords
from wardwatch.console.access.oidc import RETURN_PATH, Provider
from wardwatch.console.guard import PASSWORD_PATH, check_csrf
from wardwatch.console.pages.rendering import render
from wardwatch.console.parts import Parts
from wardwatch.console.problems import status_of
from wardwatch.runtime.errors import DeniedError, NotFoundError, UnauthenticatedError
from wardwatch_models.errors import InputError

router = APIRouter()
Field = Annotated[str, Form(max_length=2000)]
SIGN_ON_SECONDS = 600


def _own_path(wanted: str) -> str:
    """Browsers take `//host` and `/\\host` for another site, and skip tabs and line breaks in them."""
    return wanted if re.fullmatch(r"/(?![/\\])[!-~]{0,1500}", wanted) else "/"


def _set_cookie(parts: Parts, response: Response, name: str, value: str, seconds: int | None = None) -> None:
    response.set_cookie(parts.cookie(name), value, seconds, secure=parts.is_secure, httponly=True, samesite="lax")


def _form(template: str, error: InputError | None, **context: Any) -> HTMLResponse:
    return HTMLResponse(render(template, problem=error, **context), status_of(error) if error else HTTPStatus.OK)


def _login_form(parts: Parts, wanted: str, name: str = "", error: InputError | None = None) -> HTMLResponse:
    return _form("login.html", error, next=_own_path(wanted), name=name, has_sso=bool(parts.provider))


def _signed_in(request: Request, name: str, password: str | None, wanted: str) -> Response:
    parts, response = request.app.state.parts, RedirectResponse(_own_path(wanted), HTTPStatus.SEE_OTHER)
    _set_cookie(parts, response, "session", parts.sessions.begin(name, password))
    if earlier := request.cookies.get(parts.cookie("session")):
        parts.sessions.end(earlier)
    return response


def _address(request: Request) -> str:
    return request.client.host[:64] if request.client else ""


def _provider(parts: Parts) -> Provider:
    if parts.provider is None:
        raise NotFoundError("single sign-on is not set up")
    return parts.provider


@router.get("/health")
async def health() -> dict[str, str]:
    """That the listener answers. Readiness is on the probes' port."""
    return {"status": "ok"}


@router.get("/login")
def login_form(request: Request, next: str = "/") -> Response:
    return _login_form(request.app.state.parts, next)


@router.post("/login")
def sign_in(request: Request, username: Field = "", password: Field = "", next: Field = "/") -> Response:
    parts = request.app.state.parts
    try:
        user = parts.sessions.prove(username, password, _address(request))
        return _signed_in(request, user.name, user.password, next)
    except InputError as error:
        return _login_form(parts, next, username, error)


@router.get("/login/sso")
def begin_sign_on(request: Request, next: str = "/") -> Response:
    parts, secret = request.app.state.parts, secrets.token_urlsafe(32)
    try:
        response = RedirectResponse(_provider(parts).begin(secret), HTTPStatus.SEE_OTHER)
    except InputError as error:
        return _login_form(parts, next, error=error)
    _set_cookie(parts, response, "sign-on", f"{secret}.{quote(_own_path(next), safe='')}", SIGN_ON_SECONDS)
    return response


@router.get(RETURN_PATH)
def finish_sign_on(request: Request, state: str = "", code: str = "") -> Response:
    parts = request.app.state.parts
    secret, _, wanted = request.cookies.get(parts.cookie("sign-on"), "").partition(".")
    try:
        user = parts.users.admit(*_provider(parts).finish(secret, state, code))
        if user is None or not user.grants:
            raise DeniedError("none of your groups has a role in Wardwatch; ask an admin")
        response = _signed_in(request, user.name, None, unquote(wanted))
    except InputError as error:
        response = _login_form(parts, unquote(wanted), error=error)
    _set_cookie(parts, response, "sign-on", "", 0)
    return response


@router.post("/logout")
def sign_out(request: Request, csrf: Field = "") -> Response:
    parts, response = request.app.state.parts, RedirectResponse("/login", HTTPStatus.SEE_OTHER)
    check_csrf(request.state.person, csrf)
    parts.sessions.end(request.cookies[parts.cookie("session")])
    _set_cookie(parts, response, "session", "", 0)
    return response


def _password_form(request: Request, error: InputError | None = None) -> Response:
    if not request.state.person.has_password:
        raise NotFoundError("you use single sign-on, and have no password here")
    return _form("password.html", error, person=request.state.person, shortest=passwords.SHORTEST)


@router.get(PASSWORD_PATH)
def password_form(request: Request) -> Response:
    return _password_form(request)


@router.post(PASSWORD_PATH)
def choose_password(
    request: Request, csrf: Field = "", current: Field = "", password: Field = "", again: Field = ""
) -> Response:
    parts, person = request.app.state.parts, request.state.person
    check_csrf(person, csrf)
    try:
        if password != again:
            raise InputError("the two new passwords differ")
        try:
            user = parts.sessions.prove(person.name, current, _address(request))
        except UnauthenticatedError:
            raise InputError("the present password is wrong") from None
        return _signed_in(request, user.name, parts.users.choose_password(user, password), "/")
    except InputError as error:
        return _password_form(request, error)
