"""Whose name a change goes under."""

from wardwatch.runtime.access import Call
from wardwatch.runtime.identity import Role, checked_name


def acting(call: Call, by: str) -> str:
    """Only a service, such as the console, may act for someone else."""
    return checked_name("by", by) if by and call.caller.role is Role.SERVICE else call.caller.name
