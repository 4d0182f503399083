"""Federations and data-sharing agreements.

Contributing takes two consents: the coordinator lists the organisation as a member, and that organisation signs an
agreement for its site. Either can withdraw.
"""

from typing import Annotated, Any

from pydantic import Field

from wardwatch_chaincode.fields import MAX_BATCH, Arguments, Digest, Name, Number
from wardwatch_chaincode.sites import SiteName, get_site, put_site
from wardwatch_chaincode.transaction import RefusedError, Status, Transaction, key_of

MAX_MEMBERS = 128
MAX_AGREEMENTS = 256  # For one site. A change of its key is written to each.


class FederationName(Arguments):
    federation: Name


class Membership(FederationName):
    members: Annotated[list[Name], Field(max_length=MAX_MEMBERS)]


class Agreement(FederationName):
    organisation: Name
    sites: Annotated[list[Name], Field(min_length=1, max_length=MAX_BATCH)]
    terms: Digest  # Of the signed document, which stays off the chain.
    until: Number  # Unix seconds. A time in the past ends the agreement.


def set_federation(transaction: Transaction, call: Membership) -> None:
    """Creates a federation that the caller coordinates, or changes its members."""
    key = key_of("federation", call.federation)
    old = transaction.get(key)
    federation = old or {"coordinator": transaction.caller, "round": 0}
    transaction.require_caller(federation["coordinator"], f"change federation {call.federation}")
    members = sorted({transaction.caller, *call.members})
    if not old or old["members"] != members:
        transaction.put(key, federation | {"members": members})
        transaction.emit("FederationSet", federation=call.federation, members=members)


def get_federation(transaction: Transaction, call: FederationName) -> dict[str, Any]:
    federation: dict[str, Any] | None = transaction.get(key_of("federation", call.federation))
    if federation is None:
        raise RefusedError(Status.NOT_FOUND, f"there is no federation {call.federation}")
    return federation


def sign_agreement(transaction: Transaction, call: Agreement) -> None:
    """Lets sites contribute to a federation until a time, in place of any earlier agreement."""
    transaction.require_caller(call.organisation, "sign for these sites")
    members = get_federation(transaction, call)["members"]
    if call.organisation not in members and call.until > transaction.time:
        raise RefusedError(Status.FORBIDDEN, f"{call.organisation} is not a member of federation {call.federation}")
    agreement = {"terms": call.terms, "until": call.until}
    for name in call.sites:
        site = get_site(transaction, SiteName(organisation=call.organisation, site=name))
        agreements = site["agreements"] | {call.federation: agreement}
        if len(agreements) > MAX_AGREEMENTS:
            raise RefusedError(Status.CONFLICT, f"site {name} has joined {MAX_AGREEMENTS} federations already")
        if agreements != site["agreements"]:
            put_site(transaction, call.organisation, name, site | {"agreements": agreements})
    transaction.emit("AgreementSigned", **call.model_dump())
