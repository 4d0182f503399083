"""The enrolment token: a short-lived client certificate with its key, so that enrolling is mutual TLS as well."""

import base64
import json
import zlib
from dataclasses import dataclass
from typing import Self

from wardwatch.runtime.credentials import Pems
from wardwatch.runtime.identity import Role
from wardwatch_models.errors import InputError

_PREFIX = "ww1."
_MAX_BYTES = 1 << 16


@dataclass(frozen=True, repr=False)
class Token:
    address: str
    role: Role
    pems: Pems

    def text(self) -> str:
        content = json.dumps([self.address, self.role, *(pem.decode() for pem in self.pems)]).encode()
        return _PREFIX + base64.urlsafe_b64encode(zlib.compress(content)).decode()

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            expander = zlib.decompressobj()
            packed = base64.urlsafe_b64decode("".join(text.split()).removeprefix(_PREFIX) + "==")
            address, role, *pems = json.loads(expander.decompress(packed, _MAX_BYTES))
            return cls(address, Role(role), Pems(*(pem.encode() for pem in pems)))
        except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
            raise InputError("this is not a whole enrolment token") from None
