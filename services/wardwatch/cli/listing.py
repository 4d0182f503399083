"""What the client commands share: the connection, and lists of messages as a table or JSON Lines."""

import json
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from wardwatch.client import Client


class Format(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"


FormatOption = Annotated[Format, typer.Option(case_sensitive=False, help="A table, or one JSON object a line.")]


def connect(role: str = "admin") -> "Client":
    from wardwatch.client import Client
    from wardwatch.runtime.identity import Role

    return Client.from_environment(Role(role))


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "-"
    return (",".join(value) if isinstance(value, list) else str(value or "")) or "-"


def print_aligned(lines: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    typer.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def show(messages: Iterable[Any], format: Format, if_none: str, columns: Sequence[str] = ()) -> None:
    """The table has one line for each message however narrow the terminal, so that grep and cut work on it.

    It shows `columns`, or else every field. JSON always has every field.
    """
    from google.protobuf.json_format import MessageToDict

    def fields(message: Any) -> dict[str, Any]:
        given = MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)
        return {field.name: given.get(field.name) for field in message.DESCRIPTOR.fields}

    if format is Format.JSONL:
        for message in messages:
            typer.echo(json.dumps(fields(message)))
    elif rows := list(map(fields, messages)):
        names = columns or list(rows[0])
        print_aligned([[name.upper() for name in names], *([_cell(row[name]) for name in names] for row in rows)])
    else:
        typer.echo(if_none, err=True)
