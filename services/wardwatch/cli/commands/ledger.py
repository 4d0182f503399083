"""`wardwatch ledger ...`"""

import json
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wardwatch_models.errors import InputError

if TYPE_CHECKING:
    from wardwatch.ledger.chain import Checkpoint

CHECK_FAILED = 1
Site = Annotated[str | None, typer.Option(help="The site, if not your own.")]

app = typer.Typer()
ledger = typer.Typer(help="Export, verify and prove what is on the audit trail.")
app.add_typer(ledger, name="ledger")


@contextmanager
def _service() -> Iterator[tuple[Any, Any, str]]:
    from wardwatch.ledger.reach import ledger_service
    from wardwatch.v1 import ledger_pb2

    with ledger_service() as (service, site):
        yield service, ledger_pb2, site


@contextmanager
def _checking() -> Iterator[None]:
    from wardwatch.ledger.entry import TamperingError

    try:
        yield
    except TamperingError as error:
        typer.echo(f"FAILED: {error}")
        raise typer.Exit(CHECK_FAILED) from None


def _checkpoint(given: str) -> "Checkpoint":
    from wardwatch.ledger.chain import Checkpoint

    if len(given) < 256 and Path(given).is_file():
        with Path(given).open(encoding="utf-8-sig", errors="replace") as file:
            given = file.read(256)
    return Checkpoint.parse(given)


@ledger.command()
def status() -> None:
    """Show the back end, the ledger's id and how many events are waiting for it."""
    with _service() as (service, api, _):
        reply = service.GetLedger(api.GetLedgerRequest())
    for field in reply.DESCRIPTOR.fields:
        typer.echo(f"{field.name:<13} {getattr(reply, field.name)}")


@ledger.command()
def checkpoint() -> None:
    """Print INDEX:HASH of the last entry. Keep it elsewhere, to show later that nothing was cut off or rewritten."""
    with _service() as (service, api, _):
        typer.echo(service.GetLedger(api.GetLedgerRequest()).checkpoint)


@ledger.command()
def export(file: Annotated[Path, typer.Argument(help="The file to write.")]) -> None:
    """Write the whole ledger, one JSON entry a line."""
    from wardwatch_models.tables.writing import replacing

    count = 0
    with _service() as (service, api, _), replacing(file) as draft, draft.open("w", encoding="utf-8") as out:
        for reply in service.ReadEntries(api.ReadEntriesRequest()):
            out.write(f"{reply.json}\n")
            count += 1
    typer.echo(f"wrote {count:,} entries to {file}", err=True)


@ledger.command()
def verify(
    file: Annotated[Path | None, typer.Argument(help="An export. Without it: the ledger and the database.")] = None,
    checkpoint: Annotated[str | None, typer.Option(help="An earlier INDEX:HASH, or a file that holds one.")] = None,
) -> None:
    """Check for tampering. Exits with 1 and names the first bad entry or incident."""
    from wardwatch.ledger.chain import Chain, lines_of
    from wardwatch.ledger.entry import TamperingError

    known = None if checkpoint is None else _checkpoint(checkpoint)
    with _checking():
        if file is None:
            with _service() as (service, api, _):
                reply = service.Verify(api.VerifyRequest(checkpoint=str(known or "")), timeout=None)
            if reply.problem:
                raise TamperingError(reply.problem)
            name, last = reply.ledger, reply.checkpoint
            also = f", {reply.records:,} audited events and {reply.revisions:,} incident revisions"
            also += f" ({reply.waiting:,} events are not on the ledger yet)" if reply.waiting else ""
        else:
            chain = Chain(known)
            for line in lines_of(file):
                chain.append(line)
            last, name, also = str(chain.finish()), chain.ledger, ""
    typer.echo(f"OK: entries 0 to {last.partition(':')[0]}{also}\nledger      {name}\ncheckpoint  {last}")
    if known is None:
        typer.echo(
            "Only --checkpoint can show that this is the ledger you knew, with nothing cut off its end.", err=True
        )


@ledger.command()
def events(topic: Annotated[str, typer.Option(help="Only this topic.")] = "", site: Site = None) -> None:
    """List the audited events, one JSON object a line."""
    with _service() as (service, api, own):
        request = api.ListEventsRequest(site=site or own, topic=topic)
        while page := service.ListEvents(request).events:
            for event in page:
                facts = {"position": event.position, "time": event.time.ToJsonString(), "topic": event.topic}
                typer.echo(json.dumps(facts | {"payload": json.loads(event.payload_json)}))
            request.after = page[-1].position


@ledger.command()
def proof(
    incident: Annotated[str | None, typer.Argument(help="An incident's id. The proof discloses it.")] = None,
    revision: Annotated[int | None, typer.Option(min=1, max=2**31 - 1, help="If not its latest.")] = None,
    event: Annotated[int | None, typer.Option(min=1, max=2**63 - 1, help="An event's position instead.")] = None,
    out: Annotated[Path | None, typer.Option(help="A file to write in place of standard output.")] = None,
    site: Site = None,
) -> None:
    """Make a proof, which anyone can check offline, that an incident or other event is on the ledger."""
    from wardwatch_models.tables.writing import replacing

    if (incident is None) == (event is None) or (event and revision):
        raise InputError("give an incident's id, with or without --revision, or else --event")
    with _service() as (service, api, own):
        request = api.GetProofRequest(site=site or own, incident=incident, event=event, revision=revision)
        text = service.GetProof(request).json
    if out is None:
        typer.echo(text)
    else:
        with replacing(out) as draft:
            draft.write_text(f"{text}\n", encoding="utf-8")


@ledger.command("verify-proof")
def verify_proof(
    file: Annotated[Path, typer.Argument(help="A file from `ledger proof`.")],
    ledger_id: Annotated[str | None, typer.Option("--ledger", help="The ledger's id, from a source you trust.")] = None,
) -> None:
    """Check a proof offline and show what it proves. Exits with 1 if it is false."""
    from wardwatch.ledger.proofs import check_proof, read_proof

    with _checking():
        proven = check_proof(read_proof(file), ledger_id)
    record = {name: value for name, value in proven.record.items() if name not in ("format", "salt")}
    typer.echo(f"OK: anchored by {json.dumps(proven.organisation)} at {proven.anchored_at:%Y-%m-%dT%H:%M:%SZ}")
    typer.echo(f"ledger    {proven.ledger}\nentry     {proven.entry}\nevent     {json.dumps(record)}")
    if proven.incident:
        typer.echo(f"incident  {json.dumps(proven.incident)}")
    if ledger_id is None:
        typer.echo("Anyone can start a ledger: compare this one's id with one you trust, or give --ledger.", err=True)


@ledger.command()
def package(
    folder: Annotated[Path, typer.Argument(help="Where to write. It will hold private keys.")],
    address: Annotated[str, typer.Option(help="HOST:PORT at which your peers reach the chaincode server.")],
    days: Annotated[int, typer.Option(min=1, max=7000, help="How long its certificates last.")] = 1825,
) -> None:
    """Package the contract for Fabric as chaincode-as-a-service, and print the package id."""
    from wardwatch.ledger.fabric.package import write_package

    typer.echo(write_package(folder, address, timedelta(days)))


@ledger.command()
def chaincode(
    folder: Annotated[Path, typer.Argument(help="The folder `service` that `ledger package` wrote.")],
    listen: Annotated[str, typer.Option(help="HOST:PORT to listen on.")] = "127.0.0.1:9999",
) -> None:
    """Serve the contract to your Fabric peers, until SIGINT or SIGTERM."""
    from wardwatch.ledger.fabric.package import PACKAGE_ID, host_of
    from wardwatch.runtime.credentials import Credentials
    from wardwatch_chaincode.server import start

    host_of(listen)
    package_id, pems = (folder / PACKAGE_ID).read_text().strip(), Credentials(folder).read()
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    try:
        server = start(listen, package_id, pems.key, pems.certificate, pems.authority)
    except RuntimeError:
        raise InputError(f"cannot listen on {listen} with the certificate in {folder}") from None
    typer.echo(f"serving {package_id} on {listen}", err=True)
    stopping.wait()
    server.stop(grace=1).wait()
