"""The commands for what the server has set aside."""

from collections.abc import Callable
from typing import Any

import click

from memgrpc.cli import output
from memgrpc.cli.access import namespace_option, user_option
from memgrpc.cli.session import Session, admin_command


@click.group()
def aside() -> None:
    """List, retry and delete the records and files that a job failed on twice.

    \b
    Example:
      memgrpc aside list
    """


@admin_command
@namespace_option
@user_option
def list_(session: Session, **reach: Any) -> None:
    """List what is set aside, and why.

    \b
    Example:
      memgrpc aside list --user ana
    """

    def readable(items: list[Any]) -> None:
        if not items:
            output.note("Nothing is set aside.")
        for each in items:
            scope = "/".join(filter(None, [each.namespace, each.user_id, each.model_id]))
            parts = [each.id, scope, each.job, f"{each.kind} {each.record_id or ''}", each.reason]
            click.echo("  ".join(map(output.line, parts)))

    session.show(list(session.client.set_aside_items(**reach)), readable)


@admin_command
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="All that `aside list` shows.")
@namespace_option
@user_option
def retry(session: Session, ids: tuple[str, ...], everything: bool, **reach: Any) -> None:
    """Give items back to their jobs. One that fails twice more is set aside again.

    \b
    Example:
      memgrpc aside retry --all
    """
    if bool(ids) == everything:
        raise click.UsageError("Give either ids or --all.")
    client = session.client
    chosen = [(item_id, reach) for item_id in ids] or [
        (each.id, {"namespace": each.namespace, "user_id": each.user_id})
        for each in client.set_aside_items(**reach)
    ]
    _settle(session, client.retry_set_aside_item, chosen, "retried")


@admin_command
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@namespace_option
@user_option
def delete(session: Session, ids: tuple[str, ...], **reach: Any) -> None:
    """Delete items, and the stored records that they name. No file on disk is deleted.

    \b
    Example:
      memgrpc aside delete 3f2a9c1e8b7d40aa064006414c2b5d1e000006414c2b5d1e00
    """
    chosen = [(item_id, reach) for item_id in ids]
    _settle(session, session.client.delete_set_aside_item, chosen, "deleted")


def _settle(
    session: Session, method: Callable[..., None], chosen: list[tuple[str, Any]], done: str
) -> None:
    for item_id, reach in chosen:
        method(item_id, **reach)
    ids = [item_id for item_id, _ in chosen]
    output.report(session.as_json, {done: ids}, f"Items {done}: {len(ids):,}.")


aside.add_command(list_, "list")
aside.add_command(retry)
aside.add_command(delete)
