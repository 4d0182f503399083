"""Reading stored JSON as the types that the code relies on."""

from functools import cache
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError

from wardwatch_models.errors import InputError

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # Within a tuple, since a dataclass takes its configuration only from what holds it.
    return TypeAdapter(tuple[kind], config=ConfigDict(allow_inf_nan=False))


def as_type(kind: type[T], stored: object, name: str) -> T:
    try:
        return _adapter(cast(Any, kind)).validate_python([stored])[0]
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (name, *first["loc"][1:])))
        raise InputError(f"{place[:100]!r} is malformed: {first['msg']}") from None
