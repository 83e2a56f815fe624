"""The commands for tokens, the audit and erasure."""

from typing import Any

import click

from memgrpc.cli import output
from memgrpc.cli.session import Session, admin_command, namespace_flag
from memgrpc.errors import NotFound

user_option = click.option("--user", "user_id", help="Only this user.")
namespace_option = namespace_flag(help="Only this namespace.")


@click.group()
def token() -> None:
    """Create, list and revoke tokens. A running server heeds each change at once.

    \b
    Example:
      memgrpc token create --level write --namespace shop --name checkout
    """


@admin_command
@click.option("--level", type=click.Choice(["read", "write", "admin"]), required=True)
@namespace_flag(help="The namespace that it reaches.  [default: default]")
@user_option
@click.option("--name", help="What it is for.")
def create(session: Session, **given: Any) -> None:
    """Make a token and print its secret. From the first one on, every caller needs a token.

    \b
    Example:
      export MEMGRPC_TOKEN=$(memgrpc token create --level read --user ana)
    """
    made = session.client.create_token(**given)
    output.note(f"Made {made.id}. Keep its secret: it cannot be shown again.")
    session.show(made, lambda _: click.echo(made.secret))


@admin_command
@namespace_option
@user_option
def list_(session: Session, **given: Any) -> None:
    """List tokens, oldest first.

    \b
    Example:
      memgrpc token list
    """

    def readable(tokens: list[Any]) -> None:
        if not tokens:
            output.note("No tokens.")
        for each in tokens:
            reach = f"{each.namespace}/{each.user_id or '*'}"
            click.echo(output.plain(f"{each.id}  {each.level}  {reach}  {each.name}"))

    session.show(list(session.client.tokens(**given)), readable)


@admin_command
@click.argument("token_id", metavar="ID")
def revoke(session: Session, token_id: str) -> None:
    """Delete a token, by the id that `token list` shows.

    \b
    Example:
      memgrpc token revoke checkout-3f2a9c1e8b7d
    """
    session.client.revoke_token(token_id)
    output.report(session.as_json, {"revoked": token_id}, f"Revoked {token_id}.")


token.add_command(create)
token.add_command(list_, "list")
token.add_command(revoke)


@admin_command
@namespace_flag(help="Only this namespace.  [default: all, or with --user, default]")
@user_option
@click.option("--record", "record_id", help="Only the record with this id.")
@click.option("--actor", help="Only the token with this id.")
@click.option("--since", metavar="DATE", help="Only from this time on.")
def audit(session: Session, **given: Any) -> None:
    """Show who changed which record and when, oldest first.

    \b
    Example:
      memgrpc audit --user ana --since 2026-01-01
    """

    def readable(entries: list[Any]) -> None:
        if not entries:
            output.note("No changes. A user of another namespace needs --namespace.")
        for each in entries:
            scope = "/".join(filter(None, [each.namespace, each.user_id, each.model_id]))
            what = " ".join(filter(None, [each.method, each.operation, each.kind, each.record_id]))
            parts = [f"{each.time:%Y-%m-%dT%H:%M:%SZ}", each.actor, scope, what]
            click.echo("  ".join(map(output.line, parts)))

    session.show(sorted(session.client.audit(**given), key=lambda entry: entry.time), readable)


@admin_command
@click.argument("user_id", metavar="USER")
@namespace_flag(help="The user's namespace.  [default: the token's, or default]")
@click.confirmation_option(prompt="Delete everything of this user, for good?")
def erase(session: Session, user_id: str, namespace: str | None) -> None:
    """Delete everything of a user, under every model id.

    \b
    Example:
      memgrpc erase ana --yes && memgrpc compact
    """
    erased = session.client.erase_user(user_id, namespace=namespace)
    counts = {"scopes": erased.scope_count, "tokens": erased.token_count, **erased.record_counts}
    session.show(erased, lambda _: output.print_table(counts))
    if not erased.scope_count and not erased.token_count:
        where = namespace or "of this caller (its token's, or else default)"
        raise NotFound(f"the namespace {where} has nothing of that user")
