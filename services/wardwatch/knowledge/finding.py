"""Conditions that pick devices out of the inventory."""

import re
from contextlib import suppress
from ipaddress import ip_network
from typing import Any

import sqlalchemy as sa

from wardwatch.incident import Severity
from wardwatch.knowledge.inventory import address_of, vendor_of
from wardwatch.knowledge.protection import IS_PROTECTED
from wardwatch.knowledge.tables import devices
from wardwatch.traffic.behaviour.features import LEARNING
from wardwatch.traffic.records import SECOND, WINDOW
from wardwatch_models.errors import InputError

LONGEST_SEARCH = 200
_MAX_VENDORS = 2000  # MAC prefixes whose vendors a search looks up, the commonest first
_LOCAL_BIT = 1 << 41  # of a MAC that no vendor has registered

_WATCHED = sa.extract("epoch", devices.c.last_seen) - sa.extract("epoch", devices.c.first_seen)
IS_LEARNING = sa.func.coalesce(_WATCHED, 0) < LEARNING * WINDOW // SECOND
KINDS = {
    "learning": IS_LEARNING,
    "unprotected": ~IS_PROTECTED,
    "unrated": devices.c.criticality.is_(None),
    **{str(severity): devices.c.criticality == severity for severity in Severity},
}


def of_kind(kind: str) -> Any:
    if kind not in KINDS:
        raise InputError(f"only: one of {', '.join(KINDS)}")
    return KINDS[kind]


def _by_address(text: str) -> Any:
    if re.fullmatch(r"\d{1,3}(\.\d{1,3}){0,2}\.?", text):
        octets = text.rstrip(".").split(".")
        text = f"{'.'.join([*octets, '0', '0', '0'][:4])}/{8 * len(octets)}"
    with suppress(ValueError):
        network = ip_network(text, strict=False)
        return devices.c.address.between(address_of(str(network[0])), address_of(str(network[-1])))
    return sa.false()


def _by_mac(text: str) -> Any:
    digits = re.sub("[:.-]", "", text)
    if not re.fullmatch("[0-9a-f]{4,12}", digits) or re.fullmatch(r"[\d.]*\.\d{0,3}", text):
        return sa.false()
    return devices.c.mac.between(int(digits.ljust(12, "0"), 16), int(digits.ljust(12, "f"), 16))


def _by_vendor(connection: sa.Connection, site: str, text: str) -> Any:
    prefix = devices.c.mac.bitwise_rshift(sa.literal_column("24"))
    registered = sa.select(prefix).where(devices.c.site == site, devices.c.mac.bitwise_and(_LOCAL_BIT) == 0)
    prefixes = connection.scalars(registered.group_by(prefix).order_by(sa.func.count().desc()).limit(_MAX_VENDORS))
    return prefix.in_([one for one in prefixes if text in vendor_of(one).lower()])


def matching(connection: sa.Connection, site: str, search: str) -> Any:
    typed = " ".join(search.split())
    if len(typed) > LONGEST_SEARCH or "\0" in typed:
        raise InputError(f"search: at most {LONGEST_SEARCH} characters of text")
    text = typed.lower()
    # SQLite knows the letter case of ASCII alone.
    spellings = dict.fromkeys((typed, text, text.capitalize()))
    named = (devices.c[name].icontains(one, autoescape=True) for name in ("name", "location") for one in spellings)
    return sa.or_(_by_address(text), _by_mac(text), _by_vendor(connection, site, text), *named)
