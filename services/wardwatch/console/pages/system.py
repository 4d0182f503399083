"""The state of Wardwatch itself: sensors, models, federations, the ledger, logins and the API."""

from fastapi import APIRouter, Request, Response

from wardwatch.console.access.roles import ALL_SITES, Role
from wardwatch.console.api import ledger, models, sensors, users
from wardwatch.console.api.fields import Id
from wardwatch.console.desk import Admin, Viewer
from wardwatch.console.pages.frame import page

router = APIRouter()
EVENTS = 50


@router.get("/sensors")
def sensors_page(desk: Viewer) -> Response:
    return page(desk, "sensors.html", **sensors.list_sensors(desk), **sensors.list_outputs(desk))


@router.get("/models")
def models_page(desk: Viewer) -> Response:
    return model_page(desk, models.serving(desk).id)


@router.get("/models/{model}")
def model_page(desk: Viewer, model: models.Hash) -> Response:
    bounds = {"enough": models.ENOUGH_ROWS, "threshold": models.DRIFTED}
    return page(desk, "models.html", shown=models.get_model(desk, model), **models.list_models(desk), **bounds)


@router.get("/federations")
def federations_page(desk: Viewer) -> Response:
    if not (federations := models.list_federations(desk)["federations"]):
        return page(desk, "federation.html", federations=[])
    return federation_page(desk, federations[0]["name"])


@router.get("/federations/{name}")
def federation_page(desk: Viewer, name: Id) -> Response:
    return page(desk, "federation.html", **models.list_rounds(desk, name), **models.list_federations(desk))


@router.get("/ledger")
def ledger_page(desk: Viewer, before: ledger.Before = 0, incidents: bool = False) -> Response:
    events = ledger.list_events(desk, before, incidents, EVENTS + 1) if desk.may(Role.ANALYST) else []
    return page(
        desk,
        "ledger.html",
        ledger=ledger.get_ledger(desk),
        events=events[:EVENTS],
        before=before,
        following=events[EVENTS - 1]["position"] if len(events) > EVENTS else 0,
        incidents=incidents,
        may_verify=desk.person.may(Role.ADMIN, ALL_SITES),
    )


@router.get("/users")
def users_page(desk: Admin) -> Response:
    return page(desk, "users.html", users=users.list_users(desk))


@router.get("/account")
def account_page(desk: Viewer) -> Response:
    return page(desk, "account.html", tokens=users.list_tokens(desk))


@router.get("/reference")
def reference_page(desk: Viewer, request: Request) -> Response:
    described = request.app.openapi()
    operations = [
        {"method": method.upper(), "path": path, "tag": operation["tags"][0], **operation}
        for path, methods in described["paths"].items()
        for method, operation in methods.items()
    ]
    origin = desk.parts.settings.console_url or str(request.base_url).rstrip("/")
    return page(
        desk, "reference.html", operations=operations, schemas=described["components"]["schemas"], origin=origin
    )
