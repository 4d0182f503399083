"""What comes in, and what goes out."""

from typing import Any

from fastapi import APIRouter

from wardwatch.console.api.fields import Id
from wardwatch.console.desk import Admin, Viewer
from wardwatch.console.messages import reply_of

router = APIRouter(tags=["Sensors and outputs"])


@router.get("/sensors", response_model=reply_of("ListSensors"))
def list_sensors(desk: Viewer) -> dict[str, Any]:
    return desk.ask("ListSensors")


@router.post("/sensors/{name}/retire", status_code=204)
def retire_sensor(desk: Admin, name: Id) -> None:
    """Ends the alert of a silent sensor that is not coming back."""
    desk.ask("RetireSensor", name=name)


@router.get("/outputs", response_model=reply_of("ListOutputs"))
def list_outputs(desk: Viewer) -> dict[str, Any]:
    return desk.ask("ListOutputs")
