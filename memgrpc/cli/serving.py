"""The commands that run, check and maintain a server."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import MISSING
from typing import Any, TypeVar

import click

from memgrpc.cli import output
from memgrpc.cli.session import Session, client_command, config_option, data_options, json_option
from memgrpc.errors import FailedPrecondition, MemgrpcError
from memgrpc.logs import start_logging
from memgrpc.run_folder import is_held, require_data_folder
from memgrpc.settings import FIELDS, load_settings

F = TypeVar("F", bound=Callable[..., Any])
_METAVARS = {"int": "N", "float": "X", "Path": "DIR"}


def settings_options(command: F) -> F:
    """A flag for every setting, and --config."""
    for name, spec in reversed(FIELDS.items()):
        flag, text = f"--{name.replace('_', '-')}", spec.metadata["help"]
        if spec.type is bool:
            command = click.option(f"{flag}/--no-{flag[2:]}", default=None, help=text)(command)
        else:
            if spec.default and spec.default is not MISSING:
                text += f"  [default: {spec.default}]"
            metavar = _METAVARS.get(getattr(spec.type, "__name__", ""), "TEXT")
            command = click.option(flag, metavar=metavar, help=text)(command)
    return config_option(command)


@click.command()
@settings_options
@click.option("--background", is_flag=True, hidden=True)  # how other commands start one
def serve(background: bool, **flags: Any) -> None:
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
    serve(settings, background)


@click.command()
@settings_options
@json_option
def reembed(as_json: bool, **flags: Any) -> None:
    """Embed everything again with another embedder.

    Stop a running `serve` first. If this is interrupted, run it again or start the server with the
    new embedder; either carries on. Vectors that callers supplied are replaced too.

    \b
    Example:
      memgrpc reembed --embedder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    """
    from tqdm import tqdm

    from memgrpc.client.blocking import Client
    from memgrpc.client.local import taking_over
    from memgrpc.server.app import App
    from memgrpc.server.in_process import Opened

    settings = load_settings(**flags)
    start_logging(settings)
    require_data_folder(settings.data)
    with ExitStack() as held:
        held.enter_context(taking_over(settings.data))
        app = App(settings, replace_embedder=True)
        client = held.enter_context(Client(Opened(app)))
        total = sum(client.health().record_counts.values())
        with tqdm(total=total, desc="Embedding", unit=" records") as bar:
            while True:
                marking, health = app.embedding.fingerprint.marking, client.health()
                # What is set aside makes health degraded too, and is no reason to stop.
                if health.status != "healthy" and not health.reason.startswith("set aside"):
                    raise FailedPrecondition(f"{health.reason}. Run this again to carry on")
                if not marking:
                    bar.update(total - health.embedder.pending_count - bar.n)
                    if not health.embedder.pending_count:
                        break
                time.sleep(0.2)
    output.report(
        as_json, {"records": total}, f"{total:,} records are embedded with {settings.embedder}."
    )


@client_command
def health(session: Session) -> None:
    """Say how the server is. Exits with 1 unless it is healthy.

    \b
    Example:
      memgrpc health --json
    """
    from memgrpc.integrations.coding_agents.kept import KeptEvents

    # Counted first, since asking may start the server, which then stores them.
    kept = KeptEvents(session.settings.data)
    waiting = 0 if session.is_remote else len(kept.waiting())
    try:
        found = session.client.health()
    except MemgrpcError:
        output.warn([f"hooks' events: {waiting:,} waiting, in {kept.folder}"] if waiting else [])
        raise
    while found.embedder.state == "loading":
        time.sleep(0.1)
        found = session.client.health()
    embedder = found.embedder
    rows = {
        "status": f"{found.status} {found.reason}",
        "version": found.version + (", in the background" if found.in_background else ""),
        "embedder": f"{embedder.model}, {embedder.state}, {embedder.pending_count:,} waiting",
        "set aside": found.set_aside_count,
        "kernel": found.kernel,
        **found.record_counts,
    }
    refused = 0 if session.is_remote else len(kept.refused())
    if waiting or refused:
        rows["hooks' events"] = f"{waiting:,} waiting, {refused:,} refused, in {kept.folder}"
    counts = {"waiting_event_count": waiting, "refused_event_count": refused}
    session.show(found.to_dict() | counts, lambda _: output.print_table(rows))
    if found.status != "healthy":
        raise click.exceptions.Exit(1)


@click.command()
@data_options
@json_option
def stop(as_json: bool, **flags: Any) -> None:
    """Stop the data folder's server, if one is running.

    \b
    Example:
      memgrpc stop
    """
    from memgrpc.client.local import stop_server

    data = load_settings(**flags).data
    stopped = stop_server(data)
    if not stopped and is_held(data):
        raise FailedPrecondition(f"{data} is held by a program that is no server, or not yet one")
    output.report(as_json, {"stopped": stopped}, "Stopped." if stopped else "No server is running.")
