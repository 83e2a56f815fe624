"""Prints results for people and for scripts. Control codes in stored text are escaped."""

import json
import re
import sys
import threading
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import click

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def line(text: str) -> str:
    return plain(" ".join(text.split()))


def dim(text: str) -> str:
    return click.style(line(text), dim=True)


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def note(text: str) -> None:
    click.echo(dim(text), err=True)


def warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        click.echo(f"{click.style('warning:', fg='yellow')} {line(warning)}", err=True)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, default=lambda result: result.to_dict(), indent=2))


def print_hits(hits: Sequence[Any], explain: bool, folders: dict[str, str] | None = None) -> None:
    if not hits:
        note("Nothing found.")
    for number, hit in enumerate(hits, 1):
        if hasattr(hit, "path"):
            title = " > ".join(dict.fromkeys([hit.title, *hit.headings]))
            folder = (folders or {}).get(hit.workspace, "")
            place = click.style(line(f"{folder}{hit.path}:{hit.start_line}"), fg="cyan")
            click.echo(f"{number}. {click.style(line(title), bold=True)}  {place}")
        else:
            click.echo(f"{number}. {describe(hit)}")
        marked = (
            click.style(plain(part), fg="yellow", bold=True) if at % 2 else plain(part)
            for at, part in enumerate(hit.snippet_parts)
        )
        click.echo(f"   {''.join(marked)}")
        click.echo(f"   {dim(_explained(hit))}\n" if explain else "")


def _explained(hit: Any) -> str:
    parts = sorted(hit.signals.items(), key=lambda part: (-abs(part[1]), part[0]))
    return f"score {hit.score:.3f}: " + ", ".join(f"{name} {part:+.3f}" for name, part in parts)


def print_memories(memories: Sequence[Any]) -> None:
    if not memories:
        note("No memories.")
    for memory in memories:
        click.echo(f"{describe(memory)}\n   {line(memory.content)}")


def describe(record: Any) -> str:
    """The line above a memory or a message."""
    label = getattr(record, "category", "") or record.speaker or record.role
    tags = "".join(f" #{tag}" for tag in getattr(record, "tags", ()))
    tags += " (pinned)" if getattr(record, "pinned", False) else ""
    when = local_time(record.event_time)
    if getattr(record, "due_time", None):
        when = "done" if record.complete_time else f"due {local_time(record.due_time)}"
    return f"{click.style(line(label + tags), fg='green')}  {dim(when)}  {dim(record.id)}"


def print_table(rows: dict[str, Any], indent: str = "") -> None:
    width = max(map(len, rows), default=0)
    for name, value in rows.items():
        shown = f"{value:,}" if type(value) is int else line(str(value))
        click.echo(f"{indent}{click.style(line(name).ljust(width), bold=True)}  {shown}")


class Working:
    """Shows on a terminal that something is under way, if it takes more than a moment."""

    def __init__(self, text: str) -> None:
        self._text, self._done = text, threading.Event()
        self._thread = threading.Thread(target=self._spin, daemon=True)

    def __enter__(self) -> None:
        if sys.stderr.isatty():
            self._thread.start()

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        if self._thread.ident:
            self._thread.join()

    def _spin(self) -> None:
        turns = 0
        while not self._done.wait(0.25):
            turns += 1
            click.echo(f"\r{self._text} {'.' * (turns % 4):3} {turns // 4} s", err=True, nl=False)
        if turns:
            click.echo("\r\x1b[K", err=True, nl=False)


def report(as_json: bool, facts: dict[str, Any], sentence: str) -> None:
    if as_json:
        print_json(facts)
    else:
        click.echo(sentence)
