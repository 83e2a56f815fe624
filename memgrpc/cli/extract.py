"""The command that builds a profile from a file of chats."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import memgrpc
from memgrpc.cli import output
from memgrpc.cli.session import data_options, json_option
from memgrpc.cli.transfer import date_options, dates_of
from memgrpc.errors import FailedPrecondition, InvalidArgument, quoted
from memgrpc.logs import start_logging
from memgrpc.settings import load_settings

if TYPE_CHECKING:
    from memgrpc.importers.dates import Dates

_OBSERVED = ("role", "content", "event_time")
_BLOB_MESSAGES = 200


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--user", help="Keep the profile, as this user's. Without it or --data, nothing is kept."
)
@date_options
@data_options
@json_option
def extract(
    file: Path,
    user: str | None,
    as_json: bool,
    data: str | None,
    config: str | None,
    date_order: str | None,
    time_zone: str | None,
) -> None:
    """Feed a chat history to the profile, and print the profile after each sitting.

    FILE is JSON or JSON Lines: a list of sittings, each a list of messages or an object with
    "messages". A message has "role" and "content", and may have "created_at". ShareGPT's form
    works too, and so do the exports and transcripts that `memgrpc import` reads.

    \b
    Example:
      memgrpc extract chats.json --config config.yaml
    """
    from memgrpc.client.local import connect_local

    settings = load_settings(config, data=data)
    start_logging(load_settings(log_level="warning"))
    sittings = _sittings(file, dates_of(settings, date_order, time_zone))
    keep, reports = bool(user or data), []
    with (
        tempfile.TemporaryDirectory() as scratch,
        connect_local(settings.data, Path(config).absolute() if config else None)
        if keep
        else memgrpc.open(scratch, config=config) as client,
    ):
        client.timeout = None
        scope = client.scope(user or "default", settings.default_model_id or "default")
        for number, messages in enumerate(sittings, 1):
            with output.Working(f"Sitting {number} of {len(sittings)}"):
                for start in range(0, len(messages), _BLOB_MESSAGES):
                    scope.observe(messages[start : start + _BLOB_MESSAGES])
                job = scope.flush()
            if job and job.state == "failed":
                raise FailedPrecondition(f"sitting {number} could not be read: {job.reason}")
            entries = sorted(scope.profile(), key=lambda entry: (entry.topic, entry.sub_topic))
            reports.append({"sitting": number, "profile": entries})
            if not as_json:
                click.secho(f"After sitting {number}", fg="green")
                rows = {f"{entry.topic}::{entry.sub_topic}": entry.content for entry in entries}
                output.print_table(rows or {"(empty)": ""}, "  ")
    if as_json:
        output.print_json(reports)


def _sittings(file: Path, dates: "Dates") -> list[list[dict[str, Any]]]:
    from memgrpc.client.results import Message
    from memgrpc.importers.formats.chats import USUAL_ROLES
    from memgrpc.importers.reading import Problem
    from memgrpc.importers.sources import chats_in
    from memgrpc.v1.common_pb2 import TRUST_LEVEL_UNTRUSTED

    sittings = []
    try:
        for chat in chats_in(file, dates):
            messages = []
            for item in chat:
                if isinstance(item, Problem):
                    raise ValueError(f"{item.place}: {item.problem}")
                # Tool calls and attached files say nothing of the user.
                is_quoted = item.record.message.provenance.trust == TRUST_LEVEL_UNTRUSTED
                if item.record.HasField("message") and not is_quoted:
                    message = Message(item.record.message)
                    if message.role not in USUAL_ROLES:
                        role = quoted(message.role)
                        raise ValueError(
                            f"{item.place}: has the role {role}; use user or assistant"
                        )
                    messages.append({name: getattr(message, name) for name in _OBSERVED})
            sittings += [messages] if messages else []
        if not sittings:
            raise ValueError("it has no messages")
    except ValueError as error:
        raise InvalidArgument(f"{file} is not a chat history: {error}") from None
    return sittings
