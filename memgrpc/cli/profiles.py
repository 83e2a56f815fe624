"""The commands that list users and print a profile."""

from itertools import islice
from typing import Any

import click

from memgrpc.cli import output
from memgrpc.cli.session import Session, client_command


@client_command
@click.argument("search", required=False)
@click.option("-n", "--num", "limit", type=click.IntRange(1), help="At most this many.")
def users(session: Session, search: str | None, limit: int | None) -> None:
    """List the namespace's users that have a profile, or those whose id holds SEARCH.

    \b
    Examples:
      memgrpc users
      memgrpc users ana --model assistant
    """

    def readable(listed: list[Any]) -> None:
        for user in listed:
            name = click.style(output.line(user.scope.user_id), bold=True)
            counts = f"entries {user.entry_count:,}, events {user.event_count:,}"
            changed = output.dim(output.local_time(user.update_time))
            click.echo(f"{name}  {output.line(user.scope.model_id)}  {counts}  {changed}")
        if not listed:
            output.note("No users.")

    given = session.given
    found = session.client.users(
        search or given["user"], model_id=given["model"], namespace=session.namespace
    )
    session.show(list(islice(found, limit)), readable)


@client_command
@click.option("--topic", "topics", multiple=True, help="Only this topic. Repeat it for several.")
@click.option("--history", is_flag=True, help="Also show earlier values, and what was taken back.")
def profile(session: Session, topics: tuple[str, ...], history: bool) -> None:
    """Print a user's profile.

    \b
    Examples:
      memgrpc profile --user ana --model assistant
      memgrpc profile --topic work --history
    """

    def readable(entries: list[Any]) -> None:
        for entry in entries:
            slot = click.style(output.line(f"{entry.topic}::{entry.sub_topic}"), bold=True)
            click.echo(f"{slot}  {output.line(entry.content) or output.dim('(ended)')}")
            for old in reversed(entry.history) if history else ():
                span = output.local_time(old.event_time)
                if old.ended_by:
                    span += f" to {output.local_time(old.ended_by[-1].event_time)}"
                click.echo(f"   {output.dim(span)}  {output.line(old.content)}")
        if not entries:
            output.note("No profile entries. `memgrpc users` lists the users that have some.")

    found = session.scope.profile(only_topics=list(topics), include_ended=history)
    session.show(sorted(found, key=lambda entry: (entry.topic, entry.sub_topic)), readable)
