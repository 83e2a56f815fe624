"""The commands that give Claude Code, Codex and Cursor a memory of each project."""

import os
from difflib import unified_diff
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from memgrpc.cli import output
from memgrpc.cli.session import data_options, json_option, options
from memgrpc.integrations.coding_agents import hook as hook_process
from memgrpc.integrations.coding_agents.installing import Installation, places_of
from memgrpc.integrations.coding_agents.programs import PROGRAMS
from memgrpc.integrations.config_files import Changed
from memgrpc.projects import project_of
from memgrpc.settings import load_settings

_WHOSE = ("user", "model", "namespace")
_NEXT_STEP = {
    "claude-code": "Start a new chat in Claude Code.",
    "codex": "Codex runs a hook only once you trust it: start Codex, and review them in /hooks.",
    "cursor": "Start a new chat in Cursor. It has no hook that adds to a prompt, so what bears on "
    "one comes with the first tool's result.",
}

hook_options = options(
    click.argument("program", type=click.Choice(hook_process.PROGRAM_NAMES)),
    data_options,
    click.option("--user", help="Whose memory.  [default: default]"),
    click.option("--model", help="The scope of the user's own preferences.  [default: default]"),
    click.option("--namespace", help="In which namespace.  [default: default]"),
    click.option(
        "--timeout",
        type=click.FloatRange(0, 600, min_open=True),
        metavar="SECONDS",
        help=f"How long a hook waits for the server.  [default: {hook_process.DEFAULT_TIMEOUT:g}]",
    ),
)


@click.command()
@click.option("--write", is_flag=True, help="Make the changes, and keep a backup of each file.")
@click.option("--remove", is_flag=True, help="Take out what --write put in.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False),
    is_flag=False,
    flag_value=".",
    metavar="[FOLDER]",
    help="Only for this folder's project, not for all of the user's.",
)
@hook_options
@json_option
def setup(
    program: str, write: bool, remove: bool, project: str | None, as_json: bool, **given: Any
) -> None:
    """Give a coding agent a memory of each project, through hooks and MCP.

    With neither --write nor --remove, it only shows what it would change.

    \b
    Examples:
      memgrpc setup claude-code --write
      memgrpc setup codex --project --write
      memgrpc setup cursor --remove
    """
    places, has_mcp = places_of(program, project_of(project) if project else None), find_spec("mcp")
    flags = [] if remove else _flags(given)
    installation = Installation(program, places, flags, given["timeout"], bool(has_mcp))
    is_written = write or remove
    cautions = [] if remove else _cautions(installation)
    changes = (installation.remove if remove else installation.add)(is_written)
    output.warn(cautions)
    if as_json:
        files = [
            {"file": str(file), "backup": one.backup and str(one.backup), "diff": _diff(file, one)}
            for file, one in changes.items()
        ]
        output.print_json({"written": is_written, "files": files})
    elif not changes:
        click.echo(f"{PROGRAMS[program].title} is {'not' if remove else 'already'} set up there.")
    elif not is_written:
        click.echo("\n".join(_diff(file, change) for file, change in changes.items()))
        output.note("Nothing was changed. Add --write to do this.")
    else:
        for file, change in changes.items():
            copied = f", after copying it to {change.backup}" if change.backup else ""
            click.echo(f"{'Wrote' if file.exists() else 'Deleted'} {file}{copied}.")
        click.echo("The memories are kept." if remove else _NEXT_STEP[program])


def _flags(given: dict[str, Any]) -> list[str]:
    """An editor has neither the shell's folder nor its variables, so everything is spelt out."""
    config = given["config"] or os.environ.get("MEMGRPC_CONFIG")
    values = {
        "data": load_settings(config, data=given["data"]).data,
        "config": config and Path(config).expanduser().absolute(),
        **{name: given[name] or os.environ.get(f"MEMGRPC_{name.upper()}") for name in _WHOSE},
    }
    return [word for name, value in values.items() if value for word in (f"--{name}", str(value))]


def _cautions(installation: Installation) -> list[str]:
    spelt_out = [f"MEMGRPC_{name.upper()}" for name in ("data", "config", *_WHOSE)]
    left = sorted(name for name in os.environ if name.startswith("MEMGRPC_"))
    left = [name for name in left if name not in spelt_out]
    cautions = []
    if switch := installation.switch_that_is_off():
        cautions.append(f"no hook will run while {switch}")
    if not installation.with_mcp:
        cautions.append("there is no MCP entry, as that needs the extra memgrpc[mcp]")
    if left:
        cautions.append(
            f"the hooks are not given {', '.join(left)}. They use the data folder's own server, "
            "with the settings of --config"
        )
    return cautions


def _diff(file: Path, change: Changed) -> str:
    """With no lines of context, since the neighbouring entries may hold keys."""
    before, after = change.before.splitlines(), change.after.splitlines()
    return "\n".join(unified_diff(before, after, str(file), str(file), n=0, lineterm=""))


class _NeverBlocking(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.show()
            raise click.exceptions.Exit(1) from None  # 2 would tell the agent to drop the prompt


@click.command(cls=_NeverBlocking)
@hook_options
def hook(**given: Any) -> None:
    """Store a coding agent's event, from standard input, and print what the agent should know.

    The agent runs this itself, once `memgrpc setup` has installed it.

    \b
    Example:
      memgrpc hook claude-code < event.json
    """
    hook_process.run({name: str(value) for name, value in given.items() if value})
