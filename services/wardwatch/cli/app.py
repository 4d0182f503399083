"""The entry point: gathers the commands and turns errors into exit statuses."""

import atexit
import gc
import importlib
import os
import pkgutil
import sys
from typing import Annotated, NoReturn

import typer

from wardwatch.cli import commands
from wardwatch.cli.progress import say
from wardwatch_models.errors import InputError

BAD_INPUT = 2
EXTRA_OF_MODULE = {
    **dict.fromkeys(
        ("torch", "sklearn", "imblearn", "xgboost", "onnx", "wfdb", "scipy", "networkx", "soundfile", "opacus"), "train"
    ),
    "tritonclient": "triton",
    "fabric_protos": "fabric",
    "psycopg": "postgres",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"wardwatch {version('wardwatch')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Intrusion detection for networks of medical devices."""


def build() -> typer.Typer:
    app = typer.Typer(callback=_options, add_completion=False, pretty_exceptions_enable=False)
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def _refuse(cause: str) -> NoReturn:
    say(f"wardwatch: {' '.join(cause.split())}")
    sys.exit(BAD_INPUT)


def _flush() -> None:
    """Left to the interpreter's exit, a full disk or a closed pipe would give a traceback and status 120."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise OSError(error.errno, error.strerror, "standard output") from None


def main() -> None:
    # Imports make objects that live to the end. Searching them for garbage took a quarter of a small scan's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        try:
            sys.exit(build()(sys.argv[1:] or ["--help"], prog_name="wardwatch", standalone_mode=False))
        finally:
            _flush()
    except typer.TyperException as error:
        _refuse(error.format_message())
    except InputError as error:
        _refuse(str(error))
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ModuleNotFoundError as error:
        extra = EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        _refuse(f"this needs {error.name}: install Wardwatch with its '{extra}' extra")
