"""What may be written on the chain: names, hashes, keys and numbers. No field takes free text."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

MAX_BATCH = 1_000  # Sites or updates in one transaction.
MAX_SITES = 100_000  # Sites in one round.

NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"  # Never a slash, which separates the parts of a state key.

Name = Annotated[str, Field(pattern=f"^{NAME}$")]
Code = Annotated[str, Field(pattern=r"^[a-z][a-z_]{0,39}$")]
Digest = Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]
Hex32 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Signature = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]{86}==$")]
Number = Annotated[int, Field(ge=0, lt=2**53)]  # What every JSON reader holds exactly.
Positive = Annotated[int, Field(ge=1, lt=2**53)]


class Arguments(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


def canonical(value: Any) -> bytes:
    """The one spelling of a value. Endorsers must agree on every byte, and so must hashes taken years apart."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()
