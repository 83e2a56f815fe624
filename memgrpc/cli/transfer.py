"""The commands that move records out of a store and into one."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from memgrpc.cli import output
from memgrpc.cli.session import Session, client_command, options
from memgrpc.errors import InvalidArgument, MemgrpcError, NotFound, invalid, quoted

if TYPE_CHECKING:
    from tqdm import tqdm

    from memgrpc.importers.dates import Dates
    from memgrpc.importers.sending import Report, Sender
    from memgrpc.settings import Settings

FORMATS = (
    *("memgrpc", "chatgpt", "claude", "claude-code", "codex", "chat", "mem0", "openmemory"),
    *("mcp-memory", "notion", "json", "csv", "engram", "persistent-ai-memory"),
)
_EMBEDDED_AT_ONCE = 1000  # a larger import leaves the embedding to go on in the background
_SCOPE_OPTIONS = ("user", "model", "namespace")
_SHOWN_PROBLEMS, _SHOWN_SCOPES = 100, 10

date_options = options(
    click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
        help="How to read 01/02/2024, if its column does not show.",
    ),
    click.option(
        "--time-zone",
        metavar="ZONE",
        help="Of times that name none.  [default: the time_zone setting, UTC]",
    ),
)


def dates_of(settings: "Settings", date_order: str | None, time_zone: str | None) -> "Dates":
    from memgrpc import times
    from memgrpc.importers.dates import Dates

    return Dates(times.zone_named("--time-zone", time_zone or settings.time_zone), date_order)


@client_command
@click.argument(
    "file", default="-", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path)
)
def export(session: Session, file: Path) -> None:
    """Write records as JSON Lines, to FILE or standard output.

    It writes those of --user, or of --namespace, or else everything.

    \b
    Examples:
      memgrpc export everything.jsonl
      memgrpc export --user ana | gzip > ana.jsonl.gz
    """
    from memgrpc.importers.formats.export_file import write_export

    user, namespace = session.given["user"], session.given["namespace"]
    for name in ("project", "model", "team"):  # a project sets the model too
        if session.given[name] not in (None, ()):
            raise invalid(f"--{name}", "cannot narrow an export, which has all of a user's models")

    def pages(bar: "tqdm[Any]") -> Iterator[Any]:
        for page in session.client.export_records(user_id=user, namespace=namespace):
            if (user or namespace) and not (bar.n or page.records or page.next_page_token):
                whose = f"user {quoted(user)}" if user else f"namespace {quoted(namespace)}"
                raise NotFound(f"the {whose} has no records")
            yield page
            bar.update(len(page.records))

    with _progress("Exporting") as bar, _private_output(file) as stream:
        count = write_export(pages(bar), stream)
    if str(file) != "-":
        summary = {"file": str(file), "record_count": count}
        session.show(summary, lambda _: output.note(f"Exported {_records(count)} to {file}."))


@client_command
@click.argument("path", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--format", type=click.Choice(FORMATS), help="[default: detected]")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and store nothing.")
@click.option("--skip-bad", is_flag=True, help="Import the rest if some records have problems.")
@click.option("--profile", is_flag=True, help="Also feed the new messages to the profile.")
@date_options
def import_(
    session: Session,
    path: Path,
    format: str | None,
    dry_run: bool,
    skip_bad: bool,
    profile: bool,
    date_order: str | None,
    time_zone: str | None,
) -> None:
    """Add the records of a file, a zip or a folder, or of standard input if PATH is -.

    It reads the exports of ChatGPT, Claude, mem0, OpenMemory, Notion and memgrpc; the transcripts
    of Claude Code and Codex; the files of the MCP memory server, Engram and persistent-ai-memory;
    and other chats and memories as JSON, JSON Lines, CSV or TSV. Everything is checked before
    anything is stored, and importing twice adds nothing. Records keep the user, model and
    namespace that they name, and a transcript goes to its project, unless an option moves them.

    \b
    Examples:
      memgrpc import chatgpt-export.zip --profile
      memgrpc import ~/.claude/projects
      memgrpc import notes.csv --user ana --date-order dmy --dry-run
    """
    from memgrpc.client.values import build
    from memgrpc.importers.sending import Destination, Sender
    from memgrpc.importers.sources import open_source
    from memgrpc.v1.common_pb2 import Scope

    given, client = session.given, session.client
    for name in _SCOPE_OPTIONS:
        if given[name] == "":
            raise invalid(f"--{name}", "is empty")
    if given["team"]:
        raise invalid("--team", "only widens a search; name the scope with --user and --model")
    model = session.scope.ids.model_id if given["project"] else given["model"]
    forced = build(Scope, namespace=given["namespace"], user_id=given["user"], model_id=model)
    destination = Destination(forced, default=session.scope.ids)
    dates = dates_of(session.settings, date_order, time_zone)
    client.timeout = None  # a batch takes as long as its embedding does
    try:
        with ExitStack() as closing:
            file = closing.enter_context(_readable_twice(path))
            with output.Working("Reading"):
                source = closing.enter_context(open_source(file, dates, format))
            sender = Sender(client, source, destination)
            with _progress("Checking", source.size, "B") as bar:
                report = sender.check(lambda _: bar.update(source.position - bar.n))
            stopped = bool(report.problems) and not skip_bad
            if report.added and not (dry_run or stopped):
                report = _store(sender, report, profile)
    except ValueError as error:
        name = "standard input" if str(path) == "-" else str(path)
        raise InvalidArgument(f"{name} cannot be imported: {error}") from None
    if profile and report.present and not stopped:
        report.warnings.append(
            "messages that were here already are not fed to the profile; "
            "`memgrpc extract FILE --user USER` feeds it all of a file"
        )
    if stopped and not dry_run:
        report.added.clear()
        report.scopes.clear()
    output.warn(report.warnings)
    session.show(
        _summary(source.format, report, dry_run), lambda _: _print(report, dry_run, stopped)
    )
    if report.problems and not skip_bad:
        count = len(report.problems)
        outcome = "nothing was imported; mend the input, or import the rest with --skip-bad"
        raise InvalidArgument(
            f"{count:,} problem{'s' * (count > 1)}: "
            + (outcome if stopped else "the rest was imported")
        )


import_.name = "import"
# Here these options narrow or move, so the defaults that other commands state would mislead.
for _command, _helps in [
    (
        export,
        {
            "user": "Only this user.",
            "namespace": "Only this namespace.",
            **dict.fromkeys(["model", "project", "team"], "Refused: an export has every model."),
        },
    ),
    (
        import_,
        {name: f"Move the records to this {name}." for name in (*_SCOPE_OPTIONS, "project")}
        | {"team": "Refused: name the scope with --user and --model."},
    ),
]:
    for _option in _command.params:
        if isinstance(_option, click.Option):
            _option.help = _helps.get(_option.name or "", _option.help)


def _store(sender: "Sender", checked: "Report", profile: bool) -> "Report":
    from memgrpc.importers.profile_feed import ProfileFeed

    feed, is_large = ProfileFeed(), checked.added.total() > _EMBEDDED_AT_ONCE
    with _progress("Importing", checked.total) as bar:
        try:
            report = sender.store(bar.update, is_large, feed.add if profile else None)
        except MemgrpcError as error:
            error.args = (f"{error} (after {bar.n:,} records; import again to go on)",)
            raise
    with _progress("Feeding the profile", feed.count, " messages") as bar:
        feed.send(sender.client, bar.update)
    if is_large and sender.client.health().embedder.pending_count:
        output.note("All can be found by keyword now. The embedding goes on in the background.")
    return report


def _summary(format: str, report: "Report", dry_run: bool) -> dict[str, Any]:
    return {
        "format": format,
        "dry_run": dry_run,
        "added": report.added.total(),
        "present": report.present,
        "expired": report.expired,
        "added_by_kind": report.added,
        "added_by_scope": [
            {"namespace": namespace or "default", "user_id": user, "model_id": model, "added": n}
            for (namespace, user, model), n in report.scopes.items()
        ],
        "problems": [problem._asdict() for problem in report.problems],
        "warnings": report.warnings,
    }


def _print(report: "Report", dry_run: bool, stopped: bool) -> None:
    for place, problem in report.problems[:_SHOWN_PROBLEMS]:
        click.echo(f"{click.style(output.line(place), fg='red')}: {output.line(problem)}", err=True)
    if len(report.problems) > _SHOWN_PROBLEMS:
        output.note(f"And {len(report.problems) - _SHOWN_PROBLEMS:,} more, which --json lists.")
    if stopped:
        return
    parts = [f"{'Would add' if dry_run else 'Added'} {_records(report.added.total())}"]
    parts += [f"{report.present:,} already there"] * bool(report.present)
    parts += [f"{report.expired:,} expired"] * bool(report.expired)
    parts += [f"{len(report.problems):,} skipped"] * bool(report.problems)
    click.echo(f"{'; '.join(parts)}.")
    output.print_table(dict(report.added), "  ")
    for ids, count in report.scopes.most_common(_SHOWN_SCOPES):
        named = zip(("namespace", "user", "model"), ids, strict=True)
        whose = ", ".join(f"{name} {value}" for name, value in named if value)
        click.echo(f"  {output.dim(f'{count:,} for {whose}')}")
    if len(report.scopes) > _SHOWN_SCOPES:
        click.echo(f"  {output.dim(f'and {len(report.scopes) - _SHOWN_SCOPES:,} more scopes')}")


def _records(count: int) -> str:
    return f"{count:,} record{'s' * (count != 1)}"


def _progress(title: str, total: int | None = None, unit: str = " records") -> "tqdm[Any]":
    from tqdm import tqdm

    pause = 0.1 if sys.stderr.isatty() else 5  # a log needs few lines
    return tqdm(
        total=total,
        desc=title,
        unit=unit,
        unit_scale=unit == "B",
        mininterval=pause,
        delay=5 * pause,
        leave=False,
    )


@contextmanager
def _private_output(path: Path) -> Iterator[BinaryIO]:
    """A file that only its owner can read, and that gets its name once it is whole."""
    if str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise InvalidArgument(f"the folder {path.parent} does not exist")
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise InvalidArgument(f"an export is JSON Lines, so do not name it {path.name}")
    if path.exists():
        with path.open("rb") as earlier:
            if (start := earlier.read(100)) and b'"memgrpc_export"' not in start:
                raise InvalidArgument(f"{path} exists and is not an export, so it was left alone")
    handle, draft = tempfile.mkstemp(".partial", f".{path.name[:50]}.", path.parent)
    try:
        with os.fdopen(handle, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def _readable_twice(path: Path) -> Iterator[Path]:
    """Input is read to check it and again to store it, so a pipe is copied to a private file."""
    if str(path) != "-" and (path.is_file() or path.is_dir()):
        yield path
        return
    with click.open_file(path, "rb") as pipe, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)
