"""The types of what callers send."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Path
from pydantic import AfterValidator, AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field

from wardwatch.runtime.identity import NAME

_TEXT = r"^[^\x00]*$"  # PostgreSQL cannot hold a NUL.


def _written_out(given: Any) -> Any:
    """Pydantic would take 30, meant as days, for half a minute into 1970."""
    if not isinstance(given, datetime) and str(given)[4:5] != "-":
        raise ValueError("write a time as 2030-03-01T10:00:00Z")
    return given


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9000:
        raise ValueError("give a time from 1970 on and before 9000")
    return moment.astimezone(UTC)


Line = Annotated[str, Field(max_length=200, pattern=_TEXT)]
Host = Annotated[Line, Field(examples=["203.0.113.9"])]
Reason = Annotated[str, Field(min_length=1, max_length=500, pattern=_TEXT)]
Paragraph = Annotated[str, Field(max_length=2000, pattern=_TEXT)]
Name = Annotated[str, Field(pattern=NAME)]
Id = Annotated[str, Path(pattern=NAME)]
Address = Annotated[str, Path(pattern=r"^[0-9A-Fa-f:.]{2,45}$")]
PageSize = Annotated[int, Field(ge=1, le=1000)]
PageToken = Annotated[str, Field(max_length=400, pattern="^[0-9a-f]*$", description="From `next_page_token`.")]
Count = Annotated[int, Field(ge=0, lt=2**31, strict=True)]
Flag = Annotated[bool, Field(strict=True)]
Moment = Annotated[AwareDatetime, BeforeValidator(_written_out), AfterValidator(_in_utc)]


class Body(BaseModel):
    """A misspelt field is refused, and never ignored."""

    model_config = ConfigDict(extra="forbid")

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)
