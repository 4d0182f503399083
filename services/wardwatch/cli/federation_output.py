"""Federations, simulations and audits as a terminal shows them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import typer

from wardwatch.cli.listing import Format, print_aligned, show
from wardwatch_models.text import printable

_NAMED = 3  # sites left out of a round; more are counted by reason
_BAR = 20  # characters for a macro-F1 of 1


def print_federations(federations: Sequence[Any], format: Format) -> None:
    if format is Format.JSONL or not federations:
        show(federations, format, "No federations.")
        return
    _table(
        "NAME STATE METHOD RULE ROUNDS JOINED OWNER PROBLEM",
        (
            (
                *(each.name, each.state, each.method, each.rule),
                *(f"{each.trained}/{each.rounds}", f"{each.joined_count}/{each.site_count}", each.owner, each.problem),
            )
            for each in federations
        ),
    )


def print_rounds(reply: Any, format: Format) -> None:
    if format is Format.JSONL:
        show(reply.rounds, format, "")
        return
    print_federations([reply.federation], format)
    typer.echo()
    _table(
        "ROUND PURPOSE STATE RECEIVED AGGREGATED LOSS MODEL LEFT_OUT",
        (
            (
                *(each.number, each.purpose, "closed" if each.closed else "open", each.received, each.aggregated),
                *(each.loss if each.HasField("loss") else None, each.model[:19]),
                _left_out({site.site: site.reason for site in each.left_out}),
            )
            for each in reply.rounds
        ),
    )


def print_simulation(result: Mapping[str, Any]) -> None:
    poisoned = f", {len(result['poisoned'])} poisoned ({result['attack']})" if result["poisoned"] else ""
    private = f", epsilon {result['epsilon']:g}" if result["epsilon"] else ""
    about = f"{result['method']} on {result['data']}: {result['sites']} {result['split']} sites{poisoned}"
    typer.echo(printable(f"{about}, rule {result['rule']}{private}"))
    typer.echo(printable(f"The shared detector alone, on {result['test_rows']:,} test rows: {result['test']}.") + "\n")
    kinds = {"each site alone (mean)": "local_", "federated": "", "pooled": "pooled_"}
    _table(
        "TRAINED ACCURACY MACRO_F1",
        ((name, result[f"{prefix}accuracy"], result[f"{prefix}macro_f1"]) for name, prefix in kinds.items()),
    )
    typer.echo()
    _table(
        "ROUND PURPOSE ACCURACY MACRO_F1 CONVERGENCE CPU_SECONDS NETWORK_BYTES LEDGER_BYTES LEFT_OUT",
        (
            (
                *(each[name] for name in ("round", "purpose", "accuracy", "macro_f1")),
                "#" * round(_BAR * (each["macro_f1"] or 0)),
                *(
                    f"{each['cpu_seconds']:.2f}",
                    each["network_bytes"],
                    each["ledger_bytes"],
                    _left_out(each["left_out"]),
                ),
            )
            for each in result["history"]
        ),
    )
    used = f"{result['cpu_seconds']:.1f} s of CPU, {result['network_bytes']:,} bytes carried"
    typer.echo(f"\nIn all: {used}, {result['ledger_bytes']:,} bytes of ledger.")
    if result["energy_wh"] is not None:
        typer.echo(f"Estimated energy: {result['energy_wh']:.3g} Wh.")
    if result["cost"] is not None:
        typer.echo(f"Estimated cost, at the prices given: {result['cost']:.3g}.")


def print_audit(result: Mapping[str, Any]) -> None:
    typer.echo(f"Success of each attack, from 0 to 1, on a site with {result['site_rows']:,} training rows.\n")
    _table(
        "MEASURE FEDERATION CONTROL",
        ((name.replace("_", " "), value, result["control"][name]) for name, value in result["federation"].items()),
    )
    typer.echo("\nThe control is built to leak. Where an attack fails on it too, that attack shows nothing here.")


def _left_out(reasons: Mapping[str, str]) -> str:
    if len(reasons) <= _NAMED:
        return ", ".join(f"{site} ({reason})" for site, reason in reasons.items())
    return ", ".join(f"{count:,} {reason}" for reason, count in Counter(reasons.values()).most_common())


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return f"{value:,}" if isinstance(value, int) else printable(value or "-")


def _table(header: str, rows: Iterable[Sequence[Any]]) -> None:
    print_aligned([header.split(), *([_cell(value) for value in row] for row in rows)])
