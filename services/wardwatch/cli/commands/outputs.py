"""`outputs` and `verdicts`: what leaves the services for a SIEM, and for `adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from wardwatch.cli.listing import Format, FormatOption, connect, show
from wardwatch.cli.outputs import check_outputs

app = typer.Typer()


@app.command()
def outputs(format: FormatOption = Format.TEXT) -> None:
    """List the SIEM outputs, and whether their alerts are getting through."""
    from wardwatch.v1 import outputs_pb2 as pb

    with connect("reader") as client:
        reply = client.stub(pb.DESCRIPTOR.services_by_name["OutputService"]).ListOutputs(pb.ListOutputsRequest())
    show(reply.outputs, format, "No outputs: set WARDWATCH_OUTPUTS__NAME__URL for the services.")


@app.command()
def verdicts(out: Annotated[Path, typer.Option(help="The file to write, for 'adapt --verdicts'.")]) -> None:
    """Write the incidents that analysts have closed as true or false, with the behaviour that raised them."""
    from wardwatch.client.api import pages
    from wardwatch.v1 import verdicts_pb2 as pb
    from wardwatch_models.tables.writing import replacing

    check_outputs([out])
    written = 0
    with connect() as client, replacing(out) as draft, draft.open("w", encoding="utf-8") as file:
        stub = client.stub(pb.DESCRIPTOR.services_by_name["VerdictService"])
        for reply in pages(stub.ListVerdicts, pb.ListVerdictsRequest()):
            file.writelines(f"{line}\n" for line in reply.verdicts)
            written += len(reply.verdicts)
    typer.echo(f"Wrote {written:,} verdicts to {out}", err=True)
