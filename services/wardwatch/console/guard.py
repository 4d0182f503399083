"""What stands before every route: a request is refused unless it is signed in or is one of the few open ones."""

import hmac
import logging
import time
from urllib.parse import urlencode

from prometheus_client import Counter, Histogram
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wardwatch.console.access.oidc import RETURN_PATH
from wardwatch.console.access.roles import Person
from wardwatch.console.parts import Parts
from wardwatch.console.problems import is_api, refusal
from wardwatch.runtime.errors import DeniedError, UnauthenticatedError
from wardwatch.runtime.telemetry import span
from wardwatch_models.errors import InputError

STATIC = "/login/static"  # The login page needs the style sheet too.
OPEN = frozenset(("/health", "/login", "/login/sso", RETURN_PATH))
PASSWORD_PATH = "/password"
FORMS = frozenset((PASSWORD_PATH, "/logout"))  # They bring the CSRF token in a field, and check it themselves.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
REQUESTS = Counter("wardwatch_console_requests", "Answered HTTP requests", ["route", "status"])
SECONDS = Histogram("wardwatch_console_request_seconds", "Time taken to answer an HTTP request", ["route"])
log = logging.getLogger(__name__)


def check_csrf(person: Person, given: str) -> None:
    if person.csrf and not hmac.compare_digest(given.encode(errors="replace"), person.csrf.encode()):
        raise DeniedError("the CSRF token is missing or belongs to another session; load the page again")


class Guard:
    def __init__(self, app: ASGIApp, parts: Parts) -> None:
        self._app, self._parts = app, parts
        self._headers = HEADERS | ({"Strict-Transport-Security": "max-age=31536000"} if parts.is_secure else {})

    def _check_origin(self, request: Request) -> None:
        """Browsers say where a request comes from. This also covers the login form, which has no session yet."""
        own = (f"{request.scope['scheme']}://{request.headers.get('host')}", self._parts.settings.console_url)
        if fetched_by := request.headers.get("sec-fetch-site"):
            is_own = fetched_by in ("same-origin", "none")
        else:
            is_own = request.headers.get("origin", own[0]) in own
        if not is_own:
            raise DeniedError("this request came from another site's page")

    def _identify(self, request: Request) -> Person | None:
        kind, _, token = request.headers.get("authorization", "").partition(" ")
        if kind.lower() == "bearer" and is_api(request):
            return self._parts.tokens.bearer(token.strip())
        secret = request.cookies.get(self._parts.cookie("session"))
        return self._parts.sessions.holder(secret) if secret else None

    def _admit(self, request: Request) -> Response | None:
        """Gives the answer for a request that is to go no further."""
        path, changes = request.scope["path"], request.method not in ("GET", "HEAD")
        if changes:
            self._check_origin(request)
        if path in OPEN or path.startswith(f"{STATIC}/"):
            return None
        if (person := self._identify(request)) is None:
            if is_api(request):
                raise UnauthenticatedError("sign in, or send an API token as 'Authorization: Bearer TOKEN'")
            wanted = f"{path}?{request.scope['query_string'].decode('latin-1')}".removesuffix("?")
            return RedirectResponse(
                "/login" if changes or path == "/" else f"/login?{urlencode({'next': wanted})}", 303
            )
        request.state.person = person
        if path in FORMS:
            return None
        if changes:
            check_csrf(person, request.headers.get("x-csrf-token", ""))
        if person.must_choose_password and is_api(request):
            raise DeniedError(f"choose a password first, at {PASSWORD_PATH}")
        return RedirectResponse(PASSWORD_PATH, 303) if person.must_choose_password else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, started, status = Request(scope), time.perf_counter(), 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers.update(self._headers)
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith(STATIC) else "no-store"
            await send(message)

        # Spans and metrics name the route, never the path: that may hold an address.
        with span("console", "request") as current:
            try:
                answer = await run_in_threadpool(self._admit, request)
                await (answer or self._app)(scope, receive, sending)
            except ClientDisconnect:
                pass
            except Exception as error:
                if not isinstance(error, InputError):
                    log.exception("a request failed")
                if not status:
                    await refusal(request, error)(scope, receive, sending)
            route = getattr(scope.get("route"), "path", "none")
            current.update_name(route)
        REQUESTS.labels(route, status).inc()
        SECONDS.labels(route).observe(time.perf_counter() - started)
