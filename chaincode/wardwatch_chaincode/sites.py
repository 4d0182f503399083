"""The registry of sites and their keys. A site is named within its organisation, so no one can take another's name."""

import hashlib
from typing import Annotated, Any

from pydantic import Field

from wardwatch_chaincode.fields import MAX_BATCH, Arguments, Hex32, Name
from wardwatch_chaincode.transaction import RefusedError, Status, Transaction, key_of

POSITIONS = 1 << 16


def position(site: str) -> int:
    """Seats are stored in this order and shards are ranges of it, so one range query reads all of a shard's seats."""
    return int.from_bytes(hashlib.sha256(site.encode()).digest()[:2])


def site_key(organisation: str, site: str) -> str:
    return key_of("site", organisation, site)


def seat_key(federation: str, organisation: str, site: str) -> str:
    return key_of("seat", federation, organisation, f"{position(site):04x}", site)


def put_site(transaction: Transaction, organisation: str, name: str, site: dict[str, Any]) -> None:
    """Also writes its seat in each federation: all that judging an update needs, kept where it is quick to read."""
    transaction.put(site_key(organisation, name), site)
    for federation, agreement in site["agreements"].items():
        seat = {"public_key": site["public_key"], "key_number": len(site["revoked"]), "until": agreement["until"]}
        transaction.put(seat_key(federation, organisation, name), seat)


class SiteKey(Arguments):
    site: Name
    public_key: Hex32  # Ed25519.


class Registration(Arguments):
    organisation: Name
    sites: Annotated[list[SiteKey], Field(min_length=1, max_length=MAX_BATCH)]


class SiteName(Arguments):
    organisation: Name
    site: Name


class Revocation(SiteName):
    public_key: Hex32  # Named, so that a late retry cannot revoke the key that replaced it.


def register_sites(transaction: Transaction, call: Registration) -> None:
    """Registers new sites, or new keys for revoked ones."""
    transaction.require_caller(call.organisation, "register these sites")
    if len({new.site for new in call.sites}) != len(call.sites):
        raise RefusedError(Status.INVALID, "sites: a site is named twice")
    registered = []
    for new in call.sites:
        blank: dict[str, Any] = {"public_key": None, "revoked": [], "agreements": {}}
        site = transaction.get(site_key(call.organisation, new.site)) or blank
        if site["public_key"] == new.public_key:
            continue
        if site["public_key"] is not None:
            raise RefusedError(Status.CONFLICT, f"site {new.site} has another key: revoke that one first")
        if _was_revoked(site, new.public_key):
            raise RefusedError(Status.CONFLICT, f"this key of site {new.site} was revoked: make a new one")
        put_site(transaction, call.organisation, new.site, site | {"public_key": new.public_key})
        registered.append(new.site)
    transaction.emit("SitesRegistered", organisation=call.organisation, sites=registered)


def revoke_site(transaction: Transaction, call: Revocation) -> None:
    """Revokes a site's key for good. Updates that it signed and that are not yet recorded never will be."""
    transaction.require_caller(call.organisation, "revoke this site")
    site = get_site(transaction, call)
    if _was_revoked(site, call.public_key):
        return
    if site["public_key"] != call.public_key:
        raise RefusedError(Status.CONFLICT, f"that is not the key of site {call.site}")
    site["revoked"].append({"public_key": call.public_key, "time": transaction.time})
    put_site(transaction, call.organisation, call.site, site | {"public_key": None})
    transaction.emit("SiteRevoked", **call.model_dump())


def get_site(transaction: Transaction, call: SiteName) -> dict[str, Any]:
    site: dict[str, Any] | None = transaction.get(site_key(call.organisation, call.site))
    if site is None:
        raise RefusedError(Status.NOT_FOUND, f"{call.organisation} has no site {call.site}")
    return site


def _was_revoked(site: dict[str, Any], public_key: str) -> bool:
    return any(old["public_key"] == public_key for old in site["revoked"])
