"""The commands that hold the data folder themselves."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar

import click

from memgrpc.errors import FailedPrecondition, invalid, quoted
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


@click.command()
@settings_options
def reembed(**flags: Any) -> None:
    """Embed everything again with another embedder.

    Stop the server first. If this is interrupted, run it again or start the server with the new
    embedder; either carries on. Vectors that callers supplied are replaced too.

    \b
    Example:
      memgrpc reembed --embedder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    """
    from tqdm import tqdm

    from memgrpc.client.blocking import Client
    from memgrpc.server.in_process import InProcess
    from memgrpc.server.pipeline import Pipeline

    settings = load_settings(**flags)
    start_logging(settings)
    pipeline = Pipeline(settings, replace_embedder=True)
    with Client(InProcess(pipeline)) as client:
        total = sum(client.health().record_counts.values())
        with tqdm(total=total, desc="Embedding", unit=" records") as bar:
            while True:
                marking, health = pipeline.core.embedding.fingerprint.marking, client.health()
                if health.status != "healthy":
                    raise FailedPrecondition(f"{health.reason}. Run this again to carry on")
                if not marking:
                    bar.update(total - health.embedder.pending_count - bar.n)
                    if not health.embedder.pending_count:
                        break
                time.sleep(0.2)
    click.echo(f"{total:,} records are embedded with {settings.embedder}.")
