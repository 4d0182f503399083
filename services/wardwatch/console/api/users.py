"""Logins and API tokens."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from wardwatch.console.access.roles import ALL_SITES, Role, highest, parse_grant
from wardwatch.console.access.users import CHOSEN, manages
from wardwatch.console.api.fields import Body, Flag, Id, Line, Name
from wardwatch.console.desk import Admin, AdminInPerson, Viewer, ViewerInPerson, sites

router = APIRouter(tags=["Access"])
Roles = Annotated[list[Line], Field(min_length=1, max_length=1000, examples=[["analyst:site-a", "viewer:*"]])]


class Me(BaseModel):
    name: str
    roles: list[str]
    sites: list[str]
    csrf: str | None


class User(BaseModel):
    name: str
    roles: list[str]
    single_sign_on: bool
    disabled: bool
    must_choose_password: bool
    signed_in_at: datetime | None
    changeable: bool


class NewUser(Body):
    name: Name
    roles: Roles


class UserChange(Body):
    roles: Roles | None = None
    disabled: Flag | None = None


class OneTimePassword(BaseModel):
    password: str


class NewToken(Body):
    label: Annotated[Line, Field(min_length=1)]
    role: Role = Role.VIEWER
    days: Annotated[int, Field(ge=1, le=366, strict=True)] = 90


class Token(BaseModel):
    id: str
    label: str
    site: str
    role: str
    created_at: datetime
    expires_at: datetime
    used_at: datetime | None


class IssuedToken(Token):
    token: str


def _grants(roles: list[str]) -> dict[str, str]:
    return highest(parse_grant(text, "roles") for text in roles)


@router.get("/me", response_model=Me)
def get_caller(desk: Viewer) -> dict[str, Any]:
    """A caller with a session cookie must send `csrf` in the header `X-CSRF-Token` to change anything."""
    person = desk.person
    roles = [f"{role}:{site}" for site, role in person.grants.items()]
    return {"name": person.name, "roles": roles, "sites": sites(desk.parts, person), "csrf": person.csrf}


@router.get("/users", response_model=list[User])
def list_users(desk: Admin) -> list[dict[str, Any]]:
    """Those with a role at the site. Roles at sites of which the caller is no admin are left out."""
    return [
        {
            "name": user.name,
            "roles": [
                f"{role}:{site}"
                for site, role in user.grants.items()
                if site == ALL_SITES or desk.person.may(Role.ADMIN, site)
            ],
            "single_sign_on": bool(user.subject),
            "disabled": user.disabled,
            "must_choose_password": user.password_kind not in (None, CHOSEN),
            "signed_in_at": user.signed_in_at,
            "changeable": manages(desk.person, user.grants) and user.name != desk.person.name,
        }
        for user in desk.parts.users.at(desk.site)
    ]


@router.post("/users", response_model=OneTimePassword, status_code=201)
def add_user(desk: AdminInPerson, user: NewUser) -> dict[str, str]:
    return {"password": desk.parts.users.add(user.name, _grants(user.roles), desk.person)}


@router.patch("/users/{name}", status_code=204)
def change_user(desk: AdminInPerson, name: Id, change: UserChange) -> None:
    """Disabling a login ends its sessions and revokes its tokens."""
    desk.parts.users.change(name, desk.person, _grants(change.roles or []), change.disabled)


@router.post("/users/{name}/reset", response_model=OneTimePassword)
def reset_password(desk: AdminInPerson, name: Id) -> dict[str, str]:
    """Also ends the login's sessions and revokes its tokens."""
    return {"password": desk.parts.users.reset(name, desk.person)}


@router.get("/tokens", response_model=list[Token])
def list_tokens(desk: ViewerInPerson) -> list[dict[str, Any]]:
    """The caller's own, of all sites."""
    return [token._asdict() for token in desk.parts.tokens.of(desk.person.name)]


@router.post("/tokens", response_model=IssuedToken, status_code=201)
def issue_token(desk: ViewerInPerson, token: NewToken) -> dict[str, Any]:
    """The secret is in this reply and nowhere else."""
    return desk.parts.tokens.issue(desk.person, token.label, desk.site, token.role, token.days)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(desk: ViewerInPerson, id: Id) -> None:
    desk.parts.tokens.revoke(desk.person, id)
