"""The command that builds a profile from a file of chats."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import click

import memgrpc
from memgrpc import times
from memgrpc.cli import output
from memgrpc.cli.session import data_options, json_option
from memgrpc.errors import FailedPrecondition, InvalidArgument, quoted
from memgrpc.logs import start_logging
from memgrpc.settings import load_settings
from memgrpc.text_files import decode

_ROLES = {"human": "user", "gpt": "assistant", "ai": "assistant", "bot": "assistant"}
_KNOWN_ROLES = ("user", "assistant", "system", "developer", "tool")
_LISTS = ("messages", "conversations", "sittings", "sessions", "chats")
_DATES = ("event_time", "created_at", "timestamp", "time", "date")
_BLOB_MESSAGES = 200


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--user", help="Keep the profile, as this user's. Without it or --data, nothing is kept."
)
@data_options
@json_option
def extract(
    file: Path, user: str | None, as_json: bool, data: str | None, config: str | None
) -> None:
    """Feed a chat history to the profile, and print the profile after each sitting.

    FILE is JSON or JSON Lines: a list of sittings, each a list of messages or an object with
    "messages". A message has "role" and "content", and may have "created_at". ShareGPT's form
    works too.

    \b
    Example:
      memgrpc extract chats.json --config config.yaml
    """
    from memgrpc.client.local import connect_local

    settings = load_settings(config, data=data)
    start_logging(load_settings(log_level="warning"))
    sittings = read_sittings(file, settings.time_zone)
    for role in {message["role"] for sitting in sittings for message in sitting} - set(
        _KNOWN_ROLES
    ):
        raise InvalidArgument(f"{file} has the role {quoted(role)}; use user and assistant")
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


def read_sittings(file: Path, zone: str) -> list[list[dict[str, Any]]]:
    try:
        text = decode(file.read_bytes())
        documents, decoder, at = [], json.JSONDecoder(), 0
        while start := re.compile(r"\S").search(text, at):
            document, at = decoder.raw_decode(text, start.start())
            documents.append(document)
        sittings = _sittings(documents, {})
        if not sittings:
            raise ValueError("it has no messages")
        return [
            [_message(m, f"sitting {s}, message {n}", zone) for n, m in enumerate(own, 1)]
            for s, own in enumerate(sittings, 1)
        ]
    except (ValueError, RecursionError) as error:
        raise InvalidArgument(f"{file} is not a chat history: {error}") from None


def _sittings(value: Any, dated: dict[str, Any]) -> list[list[dict[str, Any]]]:
    """The lists of messages within a value. A message with no date takes that of its sitting."""
    if isinstance(value, dict):
        value = _lowered(value)
        name = next((name for name in _LISTS if name in value), None)
        if name is None:
            raise ValueError(f"{quoted(value)} is neither a message nor has any")
        return _sittings(value[name], {key: value[key] for key in _DATES if key in value} or dated)
    if not isinstance(value, list):
        raise ValueError(f"{quoted(value)} is neither a message nor a list")
    if value and all(isinstance(i, dict) and _lowered(i).keys() & {"role", "from"} for i in value):
        messages = list(map(_lowered, value))
        return [[own if own.keys() & set(_DATES) else dated | own for own in messages]]
    return [sitting for item in value for sitting in _sittings(item, dated)]


def _lowered(item: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in item.items() if value is not None}


def _message(given: dict[str, Any], place: str, zone: str) -> dict[str, Any]:
    from memgrpc.search.signals.dates import stated_time

    role = str(given.get("role") or given.get("from") or "").strip().lower()
    content = given.get("content", given.get("value", ""))
    if isinstance(content, list):  # OpenAI's parts
        content = "\n".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    if not role or not isinstance(content, str):
        raise ValueError(f"{place} needs a role, and text as its content")
    message = {"role": _ROLES.get(role, role), "content": content, "event_time": None}
    if written := next((given[key] for key in _DATES if given.get(key)), None):
        moment = stated_time(written, times.zone_named("time_zone", zone))
        if moment is None:
            raise ValueError(f"{place} has {quoted(written)}, which is not one clear date")
        return message | {"event_time": times.to_datetime(moment)}
    return message
