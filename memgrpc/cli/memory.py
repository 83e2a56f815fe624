"""The commands for memories."""

import sys
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import click

from memgrpc.cli import output
from memgrpc.cli.files import in_option, open_folder
from memgrpc.cli.queries import (
    filter_options,
    history_option,
    search_arguments,
    search_options,
    tag_list,
    tags_option,
)
from memgrpc.cli.session import Session, client_command
from memgrpc.errors import NotFound, invalid
from memgrpc.text_files import decode

category_option = click.option(
    "-c", "--category", help="decision, preference, insight, context, task, note, or your own."
)
bank_option = click.option("--bank", help="A named group of memories.")
as_of_option = click.option("--as-of", metavar="DATE", help="The facts that held at this time.")


@client_command
@click.argument("text")
@category_option
@tags_option
@bank_option
@click.option("--key", help="Names a fact that changes; a later one under this key replaces it.")
@click.option("--importance", type=int, help="From 1 to 10.")
@click.option("--at", "event_time", metavar="DATE", help="When it became true.  [default: now]")
@click.option("--due", "due_time", metavar="DATE", help="Makes it a reminder, due from this time.")
@click.option("--start", "start_time", metavar="DATE", help="It is not current before this time.")
@click.option("--end", "end_time", metavar="DATE", help="From then, what it replaced holds again.")
@click.option("--pin/--unpin", "pinned", default=None, help="Put it in every context, or stop.")
def remember(session: Session, text: str, tags: tuple[str, ...], **fields: Any) -> None:
    """Store a memory. A TEXT of - is read from standard input.

    \b
    Examples:
      memgrpc remember "Chose the MIT licence" -c decision -t licence,legal
      memgrpc remember "Lives in Porto" --key home-city
    """
    if text == "-":
        try:
            text = decode(sys.stdin.buffer.read()).strip()
        except ValueError as error:
            raise invalid("standard input", f"cannot be read: {error}") from None
    memory = session.scope.remember(text, tags=tag_list(tags), source="cli", **fields)
    session.show(memory, lambda _: click.echo(f"{memory.outcome.capitalize()} {memory.id}"))


@client_command
@click.argument("query")
@search_options
@category_option
@bank_option
@as_of_option
def recall(session: Session, query: str, explain: bool, **given: Any) -> None:
    """Search memories.

    \b
    Example:
      memgrpc recall "architecture decisions" -n 5
    """
    hits = session.scope.search(
        query, further_scopes=session.scopes.further, **search_arguments(given)
    )
    output.warn(hits.warnings)
    session.show(hits, lambda _: output.print_hits(hits, explain))


@client_command
@click.option("-n", "--num", "limit", type=click.IntRange(1), help="At most this many.")
@category_option
@bank_option
@click.option("--pinned/--not-pinned", default=None, help="Only those that are pinned, or are not.")
@filter_options
@as_of_option
def memories(session: Session, limit: int | None, tags: tuple[str, ...], **filters: Any) -> None:
    """List memories, newest first.

    \b
    Example:
      memgrpc memories -c decision
    """
    found = session.scope.memories(tags=tag_list(tags), **filters)
    session.show(list(islice(found, limit)), output.print_memories)


@client_command
@click.option("--by", "due_by", metavar="DATE", help="Those due by this time.  [default: now]")
@click.option("--complete", "memory_id", metavar="ID", help="Mark this one as done instead.")
def reminders(session: Session, due_by: str | None, memory_id: str | None) -> None:
    """List the reminders that are due, the soonest first.

    \b
    Example:
      memgrpc reminders --by 2030-06-01
    """
    scope = session.scopes.holding(memory_id) if memory_id else session.scope
    found = [scope.complete(memory_id)] if memory_id else list(scope.reminders(due_by=due_by))
    session.show(found, output.print_memories)


@client_command
@click.option(
    "-n", "--num", "limit", type=click.IntRange(1), default=100, help="At most this many groups."
)
@category_option
@bank_option
@filter_options
def review(session: Session, tags: tuple[str, ...], **given: Any) -> None:
    """Show groups of duplicates, and of memories that may conflict. It changes nothing.

    \b
    Example:
      memgrpc review -c preference
    """

    def readable(groups: list[Any]) -> None:
        if not groups:
            output.note("Found no duplicates or conflicts.")
        for group in groups:
            click.echo(f"{click.style(group.kind.capitalize(), bold=True)}: {group.reason}")
            output.print_memories(group.memories)
            click.echo()

    groups = session.scope.review(tags=tag_list(tags), **given)
    output.warn(groups.warnings)
    session.show(groups, readable)


@client_command
@click.argument("memory_ids", metavar="ID ID...", nargs=-1, required=True)
@click.option("--keep", metavar="ID", help="Whose words stay.  [default: the most trusted, latest]")
@click.option("--text", "content", help="New words for the merged memory.")
def merge(session: Session, memory_ids: tuple[str, ...], **given: Any) -> None:
    """Make one memory of several. What each said stays in its history.

    \b
    Example:
      memgrpc merge 3f2a9c1e 8b7d4e60 --text "Lives in Porto"
    """
    memory = session.scopes.holding(memory_ids[0]).merge(memory_ids, **given)
    session.show(memory, lambda _: output.print_memories([memory]))


@client_command
@click.argument("memory_id", metavar="ID")
def forget(session: Session, memory_id: str) -> None:
    """Delete a memory, with all its versions.

    \b
    Example:
      memgrpc forget 3f2a9c1e-8b7d-4e60-9a55-0c1d2e3f4a5b
    """
    session.scopes.holding(memory_id).forget(memory_id)
    session.show({"forgotten": memory_id}, lambda _: click.echo(f"Forgot {output.line(memory_id)}"))


@client_command
@click.argument("memory_id", metavar="[ID]", required=False)
@click.option("--key", help="The memory's key, in place of its id.")
@click.option("--conversation", help="Show this conversation's messages instead.")
def history(
    session: Session, memory_id: str | None, key: str | None, conversation: str | None
) -> None:
    """Show every version of a memory, oldest first.

    \b
    Examples:
      memgrpc history --key home-city
      memgrpc history --conversation chat-1
    """
    if sum(map(bool, (memory_id, key, conversation))) != 1:
        raise click.UsageError("Give one of ID, --key and --conversation.")
    if conversation:
        messages = list(session.scope.messages(conversation))
        if not messages:
            raise NotFound(f"there is no conversation {conversation!r}")
        session.show(messages, output.print_memories)
        return

    def readable(versions: list[Any]) -> None:
        for version in versions:
            until = output.local_time(version.valid_until) if version.valid_until else "now"
            if not version.valid_until and version.valid_from > datetime.now(UTC):
                until = "further notice"
            span = f"{output.local_time(version.valid_from)} to {until}"
            by = version.agent or version.source or version.writer
            click.echo(f"{click.style(span, fg='green')}  {output.dim(f'by {by}')}")
            click.echo(f"   {output.line(version.content)}")

    scope = session.scopes.holding(memory_id) if memory_id else session.scope
    session.show(scope.history(memory_id, key=key), readable)


@client_command
@click.argument("query")
@click.option(
    "--max-tokens", type=click.IntRange(1), default=1000, show_default=True, help="The budget."
)
@click.option(
    "--min-trust",
    type=click.Choice(["untrusted", "user", "verified", "system"]),
    help="Leave out what is trusted less.",
)
@click.option(
    "--only-relevant",
    is_flag=True,
    help="Print only what bears on the query, which may be nothing.",
)
@history_option
@in_option
@as_of_option
def context(session: Session, query: str, folder: Path | None, **given: Any) -> None:
    """Print what is relevant to a query, as text for a prompt.

    \b
    Example:
      memgrpc context "what should I cook" --max-tokens 500
    """
    workspace = open_folder(session, folder, embedded=True) if folder else None
    found = session.scope.context(
        query, workspaces=workspace, further_scopes=session.scopes.further, **given
    )
    output.warn(found.warnings)
    session.show(found, lambda _: click.echo(output.plain(found.text), nl=bool(found.text)))
