"""The typed client of the API. docs/api.md shows how to use it."""

from wardwatch.client.api import Client, Prediction
from wardwatch.client.enrolment import enrol

__all__ = ["Client", "Prediction", "enrol"]
