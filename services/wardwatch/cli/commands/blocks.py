"""`blocks`."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated, Any

import typer

from wardwatch.cli.durations import seconds_of
from wardwatch.cli.listing import Format, FormatOption, connect, show
from wardwatch_models.errors import InputError

app = typer.Typer()
blocks = typer.Typer()
app.add_typer(blocks, name="blocks")

_SHOWN = ("id", "state", "description", "expires_at", "approved_by", "gateways", "note")
Length = Annotated[str | None, typer.Option("--for", metavar="TIME", help="How long a block lasts, such as 30m or 2d.")]


class Mode(StrEnum):
    OBSERVE = "observe"
    APPROVE = "approve"
    ENFORCE = "enforce"


@contextmanager
def _service(role: str = "admin") -> Iterator[tuple[Any, Any]]:
    """A stub, and the module of its messages."""
    from wardwatch.v1 import blocks_pb2 as pb

    with connect(role) as client:
        yield client.stub(pb.DESCRIPTOR.services_by_name["BlockService"]), pb


def _seconds(length: str | None) -> int | None:
    if length is not None and not seconds_of(length):
        raise InputError("--for: a block lasts at least 1 second")
    return None if length is None else seconds_of(length)


def _describe(block: Any, err: bool = False) -> None:
    facts = {
        "Block": f"{block.id} ({block.state})",
        "Drops": block.description,
        "Reason": block.reason,
        "Incident": block.incident,
        "Note": block.note,
        "Warning": "This is a protected device. Blocking it can interrupt care." if block.protected else "",
        "Evidence": "completed TCP handshakes" if block.proven else "nothing shows that the address is not forged",
        "Rule": block.rule.replace("\n", f"\n{'':10}"),
    }
    typer.echo("\n".join(f"{name:10}{text}" for name, text in facts.items() if text), err=err)


@blocks.callback(invoke_without_command=True)
def list_blocks(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Also those that have ended.")] = False,
    format: FormatOption = Format.TEXT,
) -> None:
    """List, approve and undo blocks at the site's gateways."""
    if context.invoked_subcommand is None:
        from wardwatch.client.api import PAGE, pages

        with _service("reader") as (stub, pb):
            request = pb.ListBlocksRequest(page_size=PAGE, states=() if everything else ("proposed", "active"))
            listed = (block for reply in pages(stub.ListBlocks, request) for block in reply.blocks)
            show(listed, format, "No blocks or proposals.", _SHOWN)


@blocks.command("show")
def show_block(id: str) -> None:
    """Show a block, with the rule that it adds or would add."""
    with _service("reader") as (stub, pb):
        _describe(stub.GetBlock(pb.GetBlockRequest(id=id)).block)


@blocks.command()
def propose(
    source: Annotated[str, typer.Argument(help="One address.")],
    reason: Annotated[str, typer.Option(help="Why it should be blocked.")],
    target: Annotated[list[str] | None, typer.Option(help="Only towards this address; up to 4.")] = None,
    port: Annotated[list[int] | None, typer.Option(min=0, max=65535, help="Only towards this port; up to 4.")] = None,
    protocol: Annotated[str | None, typer.Option(help="Of the ports: tcp, the default, or udp.")] = None,
    length: Length = None,
) -> None:
    """Propose a block by hand and print its id. Nothing is blocked until it is approved."""
    with _service() as (stub, pb):
        scope = pb.Scope(source=source, targets=target, protocol=protocol or ("tcp" if port else ""), ports=port)
        block = stub.ProposeBlock(pb.ProposeBlockRequest(scope=scope, reason=reason, seconds=_seconds(length))).block
    _describe(block, err=True)
    typer.echo(block.id)


@blocks.command()
def approve(
    id: str,
    by: Annotated[str, typer.Option(metavar="NAME", help="The person who answers for the block.")],
    length: Length = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Show a proposal's rule, ask, and put it in force."""
    with _service() as (stub, pb):
        proposal = stub.GetBlock(pb.GetBlockRequest(id=id)).block
        seconds = _seconds(length) or proposal.seconds
        proposal.rule = proposal.rule.replace(f"timeout {proposal.seconds}s", f"timeout {seconds}s")
        _describe(proposal, err=True)
        try:
            yes or typer.confirm("Put it in force?", abort=True, err=True)
        except typer.Abort:
            raise InputError("not approved; answer y, or give --yes") from None
        block = stub.ApproveBlock(pb.ApproveBlockRequest(id=id, by=by, seconds=seconds)).block
        typer.echo(f"{block.id} is active until {block.expires_at.ToDatetime():%Y-%m-%dT%H:%M:%SZ}")
        if not stub.GetBlockPolicy(pb.GetBlockPolicyRequest()).gateways:
            typer.echo("warning: no sensor runs with --gateway, so this stops nothing yet", err=True)


@blocks.command()
def undo(id: str) -> None:
    """Lift an active block, or reject a proposal. The same incident does not bring it back."""
    with _service() as (stub, pb):
        block = stub.UndoBlock(pb.UndoBlockRequest(id=id)).block
    typer.echo(f"{block.id} is {block.state}")


@blocks.command("lift-all")
def lift_all() -> None:
    """Lift every block, and set the mode to observe."""
    with _service() as (stub, pb):
        lifted = stub.LiftAllBlocks(pb.LiftAllBlocksRequest()).lifted
    typer.echo(f"Lifted {lifted:,}; the mode is observe")


def _update(**changes: Any) -> None:
    """Makes the changes that are not None, and prints how blocking then stands."""
    changes = {name: value for name, value in changes.items() if value is not None}
    with _service("admin" if changes else "reader") as (stub, pb):
        if changes and (lifted := stub.UpdateBlockPolicy(pb.UpdateBlockPolicyRequest(**changes)).lifted):
            typer.echo(f"Lifted {lifted:,} that the new policy forbids", err=True)
        reply = stub.GetBlockPolicy(pb.GetBlockPolicyRequest())
    rules = reply.policy
    if rules.mode != Mode.OBSERVE and not rules.never_block:
        typer.echo("warning: list the site's gateways, DNS servers and brokers with 'wardwatch blocks never'", err=True)
    lines = [
        ("Mode", rules.mode),
        ("Blocks", f"{reply.active:,} active of at most {rules.max_active:,}; {reply.proposed:,} proposed"),
        ("Length", f"{rules.seconds:,} s"),
        ("Evidence", f"at most {rules.evidence_seconds:,} s old" if rules.evidence_seconds else "of any age"),
        *(("Never", f"{entry.network} ({entry.reason})") for entry in rules.never_block),
        *(("Gateway", f"{g.name}: {g.problem or ('in step' if g.in_step else 'behind')}") for g in reply.gateways),
    ]
    typer.echo("\n".join(f"{name:10}{text}" for name, text in lines))


@blocks.command()
def policy(
    mode: Annotated[Mode | None, typer.Option(case_sensitive=False)] = None,
    max_active: Annotated[int | None, typer.Option(min=0, max=1000, help="The most blocks in force at once.")] = None,
    length: Length = None,
    evidence_age: Annotated[
        str | None, typer.Option(metavar="TIME", help="Older attacks wait for a person; 0s for no limit.")
    ] = None,
) -> None:
    """Show the site's policy and gateways, after any changes given."""
    age = None if evidence_age is None else seconds_of(evidence_age)
    _update(mode=mode, max_active=max_active, seconds=_seconds(length), evidence_seconds=age)


@blocks.command()
def never(
    network: Annotated[str, typer.Argument(help="An address or a subnet.")],
    reason: Annotated[str, typer.Option(help="What it is, such as 'DNS server'.")] = "",
    remove: Annotated[bool, typer.Option("--remove", help="Take it off the list.")] = False,
) -> None:
    """Put a source on the list of those that nobody can block, and lift its blocks."""
    if remove:
        _update(remove_never_block=[network])
    else:
        _update(add_never_block=[{"network": network, "reason": reason}])
