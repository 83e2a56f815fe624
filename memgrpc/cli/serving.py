"""The commands that hold the data folder themselves."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import click

from memgrpc.errors import invalid, quoted
from memgrpc.settings import FIELDS, Settings, load_settings

F = TypeVar("F", bound=Callable[..., Any])
_METAVARS = {"int": "N", "float": "X", "Path": "DIR"}


def settings_options(command: F) -> F:
    """A flag for every setting, and --config."""
    for name, spec in reversed(FIELDS.items()):
        flag, text = f"--{name.replace('_', '-')}", spec.metadata["help"]
        if spec.type is bool:
            command = click.option(f"{flag}/--no-{flag[2:]}", default=None, help=text)(command)
        else:
            text += f"  [default: {spec.default}]" if spec.default else ""
            metavar = _METAVARS.get(getattr(spec.type, "__name__", ""), "TEXT")
            command = click.option(flag, metavar=metavar, help=text)(command)
    return click.option("--config", metavar="FILE", help="A TOML file of settings.")(command)


def start_logging(settings: Settings) -> None:
    level = settings.log_level.upper()
    if level not in ("DEBUG", "INFO", "WARNING", "ERROR"):
        raise invalid(
            "log_level", f"is {quoted(settings.log_level)}; use debug, info, warning or error"
        )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("memgrpc").setLevel(level)


@click.command()
@settings_options
def serve(**flags: Any) -> None:
    """Run the server until it gets SIGTERM or Ctrl-C.

    Each flag can also be a variable (MEMGRPC_LISTEN) or a key of the --config file (listen).

    \b
    Examples:
      memgrpc serve
      memgrpc serve --data ./memory --listen unix:/tmp/memgrpc.sock
    """
    from memgrpc.server.serve import serve

    settings = load_settings(**flags)
    start_logging(settings)
    serve(settings)
