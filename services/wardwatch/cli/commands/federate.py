"""Federated learning: creating, joining and watching federations, and simulating and auditing one."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from wardwatch.cli.commands.tables import Files, Json, Label, Report
from wardwatch.cli.listing import Format, FormatOption, connect
from wardwatch.cli.outputs import check_outputs
from wardwatch.cli.progress import say, stages
from wardwatch_models import settings
from wardwatch_models.errors import InputError

if TYPE_CHECKING:
    from wardwatch_models.federation.terms import Terms
    from wardwatch_models.records.dataset import Choices

app = typer.Typer()
federate = typer.Typer(no_args_is_help=True)
app.add_typer(federate, name="federate", help="Train one detector with other hospitals, without sharing rows.")

Name = Annotated[str, typer.Argument(help="The federation.", show_default=False)]
Method = Annotated[settings.Method, typer.Option(help="The detector.")]
Sites = Annotated[int, typer.Option(min=2, help="How many sites the rows are dealt to.")]
Rounds = Annotated[int, typer.Option(min=1, help="Rounds of training.")]
Rule = Annotated[
    Literal["screened", "fedavg", "median", "trimmed-mean", "krum"], typer.Option(help="How updates are combined.")
]
Exact = Annotated[bool, typer.Option("--exact", help="elm: the pooled solution in one round. For trusted sites.")]
Refine = Annotated[
    Literal["none", "mixing", "weights"], typer.Option(help="elm: what Spider Monkey refines on the public set.")
]
Ordered = Annotated[bool, typer.Option("--ordered", help="Rows are in time order: use context.")]
Epsilon = Annotated[float | None, typer.Option(help="Differential privacy: each site's budget for the whole run.")]
Delta = Annotated[float, typer.Option(help="The delta that goes with --epsilon.")]
Changes = Annotated[list[str] | None, typer.Option("--set", help="Change a setting of the method, as NAME=VALUE.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 4)]
Benign = Annotated[str | None, typer.Option(help="The label of ordinary rows, if it is not recognised.")]
Group = Annotated[str | None, typer.Option(help="A column, such as the patient, that no split may divide.")]
Keep = Annotated[list[str] | None, typer.Option(help="Use this column though it looks like a leak.")]
Drop = Annotated[list[str] | None, typer.Option(help="Leave this column out.")]
Scenes = Annotated[int, typer.Option(min=200, max=50_000, help="Traffic: simulated scenes to learn attacks from.")]

# What `adapt` uses, where that differs from the settings for tables.
_FOR_TRAFFIC = ("balance=0", "batch_size=512", "trees=200", "depth=6", "l2=10", "row_share=0.7", "detector_chance=1")


@federate.command()
def create(
    context: typer.Context,
    name: Name,
    site: Annotated[list[str], typer.Option(help="A site to invite. Repeat it, and name your own if it takes part.")],
    method: Method = "ae-lstm",
    rounds: Rounds = 10,
    rule: Rule = "screened",
    traffic: Annotated[bool, typer.Option("--traffic", help="Sites bring captures or flow logs, not tables.")] = False,
    ordered: Ordered = False,
    quorum: Annotated[
        int | None, typer.Option(help="The fewest updates in a round.", show_default="more than half")
    ] = None,
    deadline: Annotated[float, typer.Option(help="Seconds that a round waits after its first update.")] = 300,
    exact: Exact = False,
    refine: Refine = "none",
    epsilon: Epsilon = None,
    delta: Delta = 1e-6,
    public: Annotated[
        list[Path] | None, typer.Option(help="Labelled rows that all may see. For traffic the simulator gives them.")
    ] = None,
    label: Label = None,
    benign: Benign = None,
    changes: Changes = None,
    seed: Seed = 0,
) -> None:
    """Create a federation and invite sites to it."""
    from wardwatch.federation.site import API
    from wardwatch.v1.aggregator_pb2 import CreateFederationRequest

    changes = [*(_FOR_TRAFFIC if traffic else ()), *(changes or ())]
    terms = _terms(context.params, sites=len(set(site)), changes=changes)
    content = _public_set(terms, public or [], label, _choices(context.params))
    request = CreateFederationRequest(name=name, sites=site, terms_json=terms.model_dump_json(), public_set=content)
    with connect() as client:
        made = client.stub(API, "aggregator").CreateFederation(request).federation
    typer.echo(
        f"{made.name} is {made.state}. Each of its {made.site_count} sites can now run `wardwatch federate join`"
    )


@federate.command()
def join(
    context: typer.Context,
    name: Name,
    files: Annotated[list[Path], typer.Argument(help="Tables, WFDB records or ordinary traffic.", show_default=False)],
    out: Annotated[Path, typer.Option(help="Where to write this site's bundle.")],
    label: Label = None,
    benign: Benign = None,
    group: Group = None,
    keep: Keep = None,
    drop: Drop = None,
    scenes: Scenes = 3000,
    epsilon: Annotated[
        float | None, typer.Option(min=0.01, help="Join only under this budget or a stricter one.")
    ] = None,
    current: Annotated[
        Path | None, typer.Option(help="The bundle to compare with.", show_default="--out, or the shipped one")
    ] = None,
    promote: Annotated[bool, typer.Option("--promote", help="Serve the new bundle if it is no worse.")] = False,
    as_json: Json = False,
) -> None:
    """Take part with this site's data until the federation ends. After a crash, run it again."""
    check_outputs([out], files)

    from wardwatch.federation import joining

    wishes = joining.Wishes(files, out, label, _choices(context.params), scenes, current, promote, epsilon)
    with connect("admin" if promote else "site") as client, stages() as progress:
        result = joining.join(client, name, wishes, progress, say)
    if result["current_macro_f1"] is not None:
        say(f"validation macro-F1: {result['macro_f1']:.4f}, against {result['current_macro_f1']:.4f}")
    fate = "now serves" if result["promoted"] else "is adopted" if result["adopted"] else "is worse, and not adopted"
    typer.echo(json.dumps(result) if as_json else f"{result['file']} ({result['bundle']}) {fate}")


@federate.command()
def status(
    name: Annotated[str | None, typer.Argument(help="A federation whose rounds to list.")] = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """List this site's federations, or the rounds of one."""
    from wardwatch.cli.federation_output import print_federations, print_rounds
    from wardwatch.federation.site import API
    from wardwatch.v1 import aggregator_pb2 as pb

    with connect("site") as client:
        aggregator = client.stub(API, "aggregator")
        if name is None:
            listed = aggregator.ListFederations(pb.ListFederationsRequest()).federations
            print_federations(listed, format)
        else:
            print_rounds(aggregator.ListRounds(pb.ListRoundsRequest(federation=name)), format)


@federate.command()
def stop(name: Name) -> None:
    """End a federation that this site created, with the model that it has by now."""
    from wardwatch.federation.site import API
    from wardwatch.v1.aggregator_pb2 import StopFederationRequest

    with connect() as client:
        client.stub(API, "aggregator").StopFederation(StopFederationRequest(federation=name))
    typer.echo(f"{name} is stopping")


@federate.command()
def revoke_key() -> None:
    """Revoke this site's signing key, if it is lost or stolen. The next `join` makes a new one."""
    from wardwatch.federation.site import API, key_file
    from wardwatch.v1.aggregator_pb2 import RevokeKeyRequest

    with connect() as client:
        site = client.credentials.identity().site
        revoked = client.stub(API, "aggregator").RevokeKey(RevokeKeyRequest()).revoked
    key_file(site).unlink(missing_ok=True)
    typer.echo(f"the key of {site} is revoked" if revoked else f"{site} has no key on the ledger")


def _price(what: str) -> Any:
    return typer.Option(min=0, max=1e9, help=what, rich_help_panel="Estimates")


@federate.command()
def simulate(
    context: typer.Context,
    files: Files,
    label: Label = None,
    method: Method = "ae-lstm",
    sites: Sites = 5,
    rounds: Rounds = 10,
    ordered: Ordered = False,
    split: Annotated[Literal["skewed", "even"], typer.Option(help="How the classes are dealt.")] = "skewed",
    poisoned: Annotated[float, typer.Option(metavar="SHARE", help="The share of sites that attack.")] = 0,
    attack: Annotated[Literal["mix", "label-flip", "sign-flip", "scaled"], typer.Option(help="What they do.")] = "mix",
    rule: Rule = "screened",
    exact: Exact = False,
    refine: Refine = "none",
    epsilon: Epsilon = None,
    delta: Delta = 1e-6,
    benign: Benign = None,
    group: Group = None,
    keep: Keep = None,
    drop: Drop = None,
    changes: Changes = None,
    seed: Seed = 0,
    watts: Annotated[float | None, _price("The power of one busy core.")] = None,
    price_kwh: Annotated[float | None, _price("The price of a kWh.")] = None,
    price_cpu_hour: Annotated[float | None, _price("The price of one core for an hour.")] = None,
    price_network_gb: Annotated[float | None, _price("The price of carrying a GB.")] = None,
    price_ledger_gb: Annotated[float | None, _price("The price of keeping a GB of ledger.")] = None,
    as_json: Json = False,
    report: Report = None,
) -> None:
    """Deal one data set to sites on this machine, and compare them federated, alone and pooled."""
    check_outputs([report], files)
    if not 0 <= poisoned < 1:
        raise InputError("--poisoned is a share of the sites, from 0 to below 1: 0.2 for a fifth")
    terms, choices = _terms(context.params), _choices(context.params)

    from wardwatch.cli.federation_output import print_simulation
    from wardwatch.federation import simulation
    from wardwatch_models.federation.scenario import Cast
    from wardwatch_models.pages.federation import render_federation
    from wardwatch_models.records.training import load
    from wardwatch_models.tables.writing import replacing

    prices = simulation.Prices(watts, price_kwh, price_cpu_hour, price_network_gb, price_ledger_gb)
    dataset = load(files, label, choices, say)
    terms = terms.model_copy(update={"ordered": dataset.ordered})
    with stages() as progress:
        result = simulation.simulate(dataset, terms, Cast(split, poisoned, attack), prices, progress)
    if report:
        with replacing(report) as draft:
            draft.write_text(render_federation(result), "utf-8")
        say(f"wrote {report}")
    if as_json:
        typer.echo(json.dumps(result))
    else:
        print_simulation(result)


@federate.command()
def audit(
    context: typer.Context,
    files: Files,
    label: Label = None,
    method: Method = "ae-lstm",
    sites: Sites = 5,
    rounds: Rounds = 10,
    ordered: Ordered = False,
    epsilon: Epsilon = None,
    delta: Delta = 1e-6,
    benign: Benign = None,
    keep: Keep = None,
    drop: Drop = None,
    changes: Changes = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Measure what a simulated federation's model and updates give away about a site's rows."""
    terms, choices = _terms(context.params), _choices(context.params)

    from wardwatch.cli.federation_output import print_audit
    from wardwatch_models.federation import audit as auditing
    from wardwatch_models.records.training import load

    dataset = load(files, label, choices, say)
    with stages() as progress:
        result = auditing.audit(dataset, terms.model_copy(update={"ordered": dataset.ordered}), progress)
    if as_json:
        typer.echo(json.dumps(result))
    else:
        print_audit(result)


def _terms(options: dict[str, Any], **more: Any) -> "Terms":
    """From the options that are named like terms."""
    from wardwatch_models.federation.terms import Terms

    return Terms.of(**{name: options[name] for name in Terms.model_fields if options.get(name) is not None} | more)


def _choices(options: dict[str, Any]) -> "Choices":
    from wardwatch_models.records.dataset import Choices

    return Choices(
        **{name: options[name] for name in ("benign", "ordered", "group", "keep", "drop") if options.get(name)}
    )


def _public_set(terms: "Terms", files: list[Path], label: str | None, choices: "Choices") -> bytes:
    if terms.traffic and files:
        raise InputError("--public is for tables: with --traffic the simulator is the public set")
    if not (files or (terms.traffic and (terms.epsilon or terms.refine != "none"))):
        return b""

    from wardwatch.federation.traffic import gather_rows
    from wardwatch_models.federation.holding import Records
    from wardwatch_models.federation.participant import public_set

    with stages() as progress:
        if terms.traffic:
            return public_set(gather_rows((), 500, terms.seed, progress, say)[0], terms)
        return public_set(Records.read(files, label, choices, terms.seed, say), terms)
