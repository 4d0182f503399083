"""What a bundle that was trained on records says of them, in its metadata."""

from dataclasses import dataclass
from typing import Literal

from wardwatch_models.records.encoding import Encoding

RECORDS = "records"  # the key in the metadata


@dataclass(frozen=True)
class About:
    kind: Literal["table", "ecg"]
    label: str
    protocol: str
    encoding: Encoding
    left_out: dict[str, str]  # columns, and why
    warnings: list[str]
    majority: str  # the commonest class
    checksum: int  # of the training rows
