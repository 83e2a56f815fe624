"""The commands that work on the files of a store."""

from pathlib import Path
from typing import Any

import click

from memgrpc.cli import output
from memgrpc.cli.session import FOLDER, data_options, json_option
from memgrpc.settings import load_settings


@click.command()
@click.argument("target", metavar="FOLDER", type=FOLDER)
@data_options
@json_option
def backup(target: Path, as_json: bool, **flags: Any) -> None:
    """Copy the store as it is at one moment into a new folder. The server may go on running.

    \b
    Example:
      memgrpc backup /backups/memgrpc-monday
    """
    from memgrpc.maintenance.backup import back_up

    with output.Working("Copying"):
        size = back_up(load_settings(**flags), target.expanduser())
    output.report(
        as_json, {"folder": str(target), "bytes": size}, f"Wrote {size:,} bytes to {target}."
    )


@click.command()
@click.argument("source", metavar="BACKUP", type=FOLDER)
@click.option("--replace", is_flag=True, help="Set the present store aside, in the data folder.")
@data_options
@json_option
def restore(source: Path, replace: bool, as_json: bool, **flags: Any) -> None:
    """Check a backup, and make it the data folder's store. Stop a running `serve` first.

    \b
    Example:
      memgrpc restore /backups/memgrpc-monday --data ./memory
    """
    from memgrpc.maintenance.backup import restore

    settings = load_settings(**flags)
    with output.Working("Restoring"):
        aside = restore(settings, source.expanduser(), replace)
    sentence = f"Restored into {settings.data}."
    if aside:
        sentence += f" The store that was there is in {aside}; delete it once you are sure."
    output.report(as_json, {"data": str(settings.data), "replaced": aside and str(aside)}, sentence)


@click.command()
@click.argument("folder", metavar="[BACKUP]", type=FOLDER, required=False)
@click.option("--store", metavar="URL", help="Check this PostgreSQL store.")
@data_options
@json_option
def verify(folder: Path | None, as_json: bool, **flags: Any) -> None:
    """Read all of the store, or of a backup, and check that it is whole. Exits with 1 if not.

    The server may go on running.

    \b
    Example:
      memgrpc verify /backups/memgrpc-monday
    """
    from memgrpc.maintenance.backup import verify

    with output.Working("Verifying"):
        found = verify(load_settings(**flags), folder and folder.expanduser())
    _report_findings(as_json, found, "All is whole.")


@click.command()
@click.option("--to", "target", metavar="URL", help="Copy the data folder's store into PostgreSQL.")
@click.option("--from", "source", metavar="URL", help="Copy PostgreSQL's into the data folder.")
@data_options
@json_option
def migrate(target: str | None, source: str | None, as_json: bool, **flags: Any) -> None:
    """Copy the whole store to or from PostgreSQL, and check the copy. Stop the servers first.

    Nothing is embedded again, the source is not changed, and the target must be empty.

    \b
    Example:
      memgrpc migrate --data ./memory --to postgresql://memgrpc@db/memgrpc
    """
    from tqdm import tqdm

    from memgrpc.maintenance.migrate import migrate

    if bool(target) == bool(source):
        raise click.UsageError("Give one of --to and --from.")
    found = migrate(
        load_settings(**flags),
        target or source or "",
        bool(target),
        lambda scopes, doing: tqdm(scopes, doing, unit=" scopes", disable=None),
    )
    _report_findings(as_json, found, "Copied, and found equal.")


def _report_findings(as_json: bool, found: Any, verdict: str) -> None:
    whole = f"{verdict} Scopes: {found.scope_count:,}. Records: {found.record_count:,}."
    output.report(as_json, vars(found), "\n".join(map(output.line, found.problems)) or whole)
    if found.problems:
        raise click.exceptions.Exit(1)


@click.command()
@data_options
@json_option
def compact(as_json: bool, **flags: Any) -> None:
    """Shrink the data folder, and rid its files of everything that was deleted.

    It takes over from a background server; stop a running `serve` first. It needs as much free
    disk as the records take.

    \b
    Example:
      memgrpc compact
    """
    from memgrpc.maintenance.compact import compact

    with output.Working("Compacting"):
        before, after = compact(load_settings(**flags))
    sizes = {"bytes_before": before, "bytes_after": after}
    output.report(as_json, sizes, f"Compacted from {before:,} to {after:,} bytes.")
