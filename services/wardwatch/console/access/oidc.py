"""Single sign-on: OpenID Connect's authorization code flow, with PKCE (RFC 7636).

The state, the nonce and the code verifier all derive from one secret in a cookie of the browser that began. So any
replica can finish a sign-on, no other browser can, and strangers cannot fill a table.
"""

import base64
import hashlib
import hmac
import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote_plus

import httpx
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from wardwatch.console.access.roles import highest, parse_grant
from wardwatch.console.access.sessions import derived
from wardwatch.console.settings import ConsoleSettings, private_url
from wardwatch.runtime.access import Places
from wardwatch.runtime.errors import UnauthenticatedError, UnavailableError
from wardwatch_models.errors import InputError

RETURN_PATH = "/login/sso/return"
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
LEEWAY = 120  # seconds by which clocks may differ
log = logging.getLogger(__name__)


class Vouched(NamedTuple):
    subject: str
    name: str
    grants: dict[str, str]


class Provider:
    """Asks for the provider's description and keys at each sign-on, so a change of either needs no restart."""

    def __init__(self, settings: ConsoleSettings) -> None:
        self._settings, self._issuer = settings, settings.oidc_issuer or ""
        self._client = {"client_id": settings.oidc_client_id, "redirect_uri": f"{settings.console_url}{RETURN_PATH}"}
        self._trust = ssl.create_default_context(cafile=settings.oidc_authority)
        self._places = Places(8, "sign-ons under way")

    @contextmanager
    def _talking(self) -> Iterator[tuple[httpx.Client, dict[str, Any]]]:
        try:
            with self._places, httpx.Client(verify=self._trust, timeout=10) as http:
                described = http.get(f"{self._issuer.rstrip('/')}/.well-known/openid-configuration")
                if (description := described.raise_for_status().json())["issuer"] != self._issuer:
                    raise ValueError(f"it calls itself {description['issuer']!r}, unlike WARDWATCH_OIDC_ISSUER")
                yield http, description
        except InputError:
            raise
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError, AttributeError) as error:
            log.warning("the identity provider cannot be used", extra={"cause": repr(error)[:300]})
            raise UnavailableError("the identity provider cannot be used; the console's log says why") from None

    def begin(self, secret: str) -> str:
        """Where to send the browser."""
        challenge = base64.urlsafe_b64encode(hashlib.sha256(derived(secret, "verifier").encode()).digest())
        asked = {"response_type": "code", "scope": self._settings.oidc_scopes, **self._client}
        bound = {name: derived(secret, name) for name in ("state", "nonce")}
        proof = {"code_challenge": challenge.decode().rstrip("="), "code_challenge_method": "S256"}
        with self._talking() as (_, description):
            endpoint = httpx.URL(private_url(description["authorization_endpoint"]))
        return str(endpoint.copy_merge_params(asked | bound | proof))

    def finish(self, secret: str, state: str, code: str) -> Vouched:
        if not secret or not hmac.compare_digest(state.encode(), derived(secret, "state").encode()):
            raise UnauthenticatedError("this sign-on took too long or began in another browser; try again")
        if not code:
            raise UnauthenticatedError("the identity provider did not sign you in")
        with self._talking() as (http, description):
            token = self._redeem(http, description, code, derived(secret, "verifier"))
            keys = http.get(private_url(description["jwks_uri"])).raise_for_status().json()
            claims = self.verified(token, keys, derived(secret, "nonce"))
        settings = self._settings
        groups = claims.get(settings.oidc_groups_claim) or []
        names = map(str, groups if isinstance(groups, list) else [groups])
        grants = highest(parse_grant(grant) for group in names for grant in settings.oidc_roles.get(group, ()))
        name = claims.get(settings.oidc_name_claim) or claims.get("email") or ""
        return Vouched(derived(claims["sub"], self._issuer), str(name), grants)

    def _redeem(self, http: httpx.Client, description: dict[str, Any], code: str, verifier: str) -> str:
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier, **self._client}
        password = self._settings.oidc_client_secret.get_secret_value()
        endpoint = private_url(description["token_endpoint"])
        if "client_secret_basic" in description.get("token_endpoint_auth_methods_supported", ["client_secret_basic"]):
            reply = http.post(endpoint, data=form, auth=(quote_plus(form.pop("client_id")), quote_plus(password)))
        else:
            reply = http.post(endpoint, data=form | {"client_secret": password})
        if reply.status_code == httpx.codes.BAD_REQUEST and reply.json().get("error") == "invalid_grant":
            raise UnauthenticatedError("this sign-on has been used or has expired; try again")
        return reply.raise_for_status().json()["id_token"]

    def verified(self, token: str, keys: Any, nonce: str) -> dict[str, Any]:
        """The claims of an ID token, checked as OpenID Connect Core 3.1.3.7 asks."""
        client = self._settings.oidc_client_id
        rules = jwt.JWTClaimsRegistry(
            leeway=LEEWAY,
            iss={"essential": True, "value": self._issuer},
            aud={"essential": True, "value": client},
            nonce={"essential": True, "value": nonce},
            azp={"value": client},
            sub={"essential": True},
            exp={"essential": True},
        )
        try:
            claims = jwt.decode(token, KeySet.import_key_set(keys), ALGORITHMS).claims
            rules.validate(claims)
        except (JoseError, ValueError) as error:
            log.warning("refused an ID token", extra={"cause": repr(error)[:300]})
            raise UnauthenticatedError("the identity provider's answer is not valid") from None
        return claims
