"""The web application, put together."""

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute, APIRouter
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from wardwatch.console import problems
from wardwatch.console.api import allowlist, blocks, devices, incidents, ledger, models, sensors, uploads, users
from wardwatch.console.guard import STATIC, Guard
from wardwatch.console.pages import inventory, login, response, system, triage
from wardwatch.console.parts import Parts
from wardwatch.runtime.channel import MIB
from wardwatch_models.errors import InputError

APIS = (incidents, devices, blocks, allowlist, sensors, models, ledger, uploads, users)
PAGES = (login, triage, inventory, response, system)


class Application(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """The guard goes around everything, so that no answer lacks its headers."""
        stack: Any = super().build_middleware_stack()
        return Guard(stack, self.state.parts)

    def openapi(self) -> dict[str, Any]:
        """Adds how callers authenticate, and the role that each route's desk asks for."""
        if self.openapi_schema is None:
            described = super().openapi()
            described["security"] = [{"token": []}, {"session": []}]
            described["components"]["securitySchemes"] = {
                "token": {"type": "http", "scheme": "bearer"},
                "session": {"type": "apiKey", "in": "cookie", "name": self.state.parts.cookie("session")},
            }
            for route in (route for api in APIS for route in api.router.routes if isinstance(route, APIRoute)):
                needs: Any = route.dependant.dependencies[0].call
                for method in route.methods or ():
                    operation = described["paths"][f"/api{route.path}"][method.lower()]
                    operation |= {"x-role": needs.role} | ({"security": [{"session": []}]} if needs.in_person else {})
        return super().openapi()


def make_app(parts: Parts) -> FastAPI:
    app = Application(
        title="Wardwatch",
        version=version("wardwatch"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # These two would load scripts from the internet.
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=MIB,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # Its spans would hold addresses.
        generate_unique_id_function=lambda route: route.name,
    )
    for kind in (InputError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, problems.refusal)
    app.add_exception_handler(HTTPStatus.METHOD_NOT_ALLOWED, problems.wrong_method)
    app.state.parts = parts
    api = APIRouter(prefix="/api", responses=problems.DESCRIBED)
    for module in APIS:
        api.include_router(module.router)
    app.include_router(api)
    for module in PAGES:
        app.include_router(module.router, include_in_schema=False)
    app.mount(STATIC, StaticFiles(packages=[(__package__, "static")]))
    return app
