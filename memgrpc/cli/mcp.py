"""The commands that serve MCP, and that tell an editor how to start that server."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memgrpc.addresses import socket_path
from memgrpc.cli import output
from memgrpc.cli.session import (
    FOLDER,
    Session,
    json_option,
    options,
    target_options,
    with_variables,
)
from memgrpc.errors import FailedPrecondition
from memgrpc.integrations.config_files import change_config
from memgrpc.integrations.mcp import DEFAULT_SETS, SETS, chosen_sets, configuration

if TYPE_CHECKING:
    from memgrpc.settings import Settings

TYPED = click.core.ParameterSource.COMMANDLINE
# The variables that an entry has as flags.
_SPELT_OUT = ("CONFIG", "ADDRESS", "DATA", "USER", "MODEL", "NAMESPACE", "PROJECT", "TEAM")
_SECRET_VARIABLES = ("_TOKEN", "_API_KEY", "_HEADERS", "_STORE")

mcp_options = options(
    click.option("--workspace", type=FOLDER, metavar="FOLDER", help="A folder of notes to search."),
    click.option(
        "--tools",
        metavar="SETS",
        help=f"From {', '.join(SETS)} and all, with commas between."
        f"  [default: {','.join(DEFAULT_SETS)}]",
    ),
    click.option("--no-tool-log", is_flag=True, help="Keep its own calls out of the tool log."),
    target_options,
)


@click.group(invoke_without_command=True)
@click.option("--http", metavar="HOST:PORT", help="Serve streamable HTTP at /mcp, on loopback.")
@mcp_options
@click.pass_context
def mcp(context: click.Context, /, http: str | None, **given: Any) -> None:
    """Serve the Model Context Protocol, on standard input and output unless --http is given.

    \b
    Examples:
      memgrpc mcp config claude-desktop --workspace ~/notes --write
      memgrpc mcp --tools core --project .
      memgrpc mcp --workspace ~/notes --http 127.0.0.1:8765
    """
    if context.invoked_subcommand:
        if any(context.get_parameter_source(name) == TYPED for name in ("http", *given)):
            raise click.UsageError("Put the options after `config CLIENT`.")
        return
    try:
        from memgrpc.integrations.mcp.server import Server
        from memgrpc.integrations.mcp.toolbox import Toolbox
    except ModuleNotFoundError:
        raise FailedPrecondition("the MCP server needs the extra: install memgrpc[mcp]") from None
    logging.basicConfig(level=logging.WARNING, stream=sys.stderr)
    if given["project"] == configuration.OPEN_FOLDER:  # as when a window has no folder open
        output.warn([f"the editor named no folder, so the project is that of {Path.cwd()}"])
        given["project"] = "."
    sets, session = chosen_sets(given["tools"]), Session(given)
    toolbox = Toolbox(session.client, session.scopes, given["workspace"])
    Server(toolbox, sets, log_calls=not given["no_tool_log"]).serve(http)


@mcp.command()
@click.argument("client", type=click.Choice(list(configuration.CLIENTS), case_sensitive=False))
@click.option("--write", is_flag=True, help="Merge it into the client's file, and keep a backup.")
@click.option(
    "--file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="That file, if it is not the usual one.",
)
@click.option("--name", help="The entry's name.  [default: memgrpc, or a free one like it]")
@mcp_options
@json_option
def config(
    client: str, write: bool, file: Path | None, name: str | None, as_json: bool, **given: Any
) -> None:
    """Print the configuration that makes an MCP client start memgrpc.

    \b
    Example:
      memgrpc mcp config vscode --workspace ~/notes --write
    """
    from memgrpc.settings import load_settings

    chosen_sets(given["tools"])
    # An editor has neither the shell's folder nor its variables, so everything is spelt out.
    given = with_variables(given)
    settings = load_settings(given["config"], data=given["data"])
    arguments, variables = _arguments(client, given, settings), _variables(settings)
    entry = configuration.entry(client, sys.executable, arguments, variables)
    file = file or configuration.usual_file(client)
    if not write:
        configuration.add_entry(content := dict[str, Any](), client, entry, name)
        is_toml = file.suffix == ".toml" and not as_json
        click.echo(_as_toml(content) if is_toml else json.dumps(content, indent=2))
        output.note(f"This belongs in {file}; --write puts it there.")
        return

    def add(content: Any) -> None:
        nonlocal name
        name = configuration.add_entry(content, client, entry, name)

    before, after, backup = change_config(file, add)
    secrets = [variable for variable in variables if variable.endswith(_SECRET_VARIABLES)]
    if secrets and file.stat().st_mode & 0o044:
        output.warn([f"{file} now holds {', '.join(secrets)}, and other users can read it"])
    if as_json:
        output.print_json({"file": str(file), "backup": backup and str(backup), "name": name})
    elif before == after:
        click.echo(f"{file} has this entry already, as {name}.")
    else:
        click.echo(f"Wrote {file}" + (f", after copying it to {backup}." if backup else "."))
        click.echo(f"The entry is named {name}. Restart the client to load it.")


def _arguments(client: str, given: dict[str, Any], settings: "Settings") -> list[str]:
    flags = given | {
        "data": None if given["address"] else settings.data,
        "user": given["user"] or settings.default_user_id,
        "model": given["model"] or settings.default_model_id,
        "team": ",".join(given["team"]),
    }
    if path := socket_path(given["address"] or ""):
        flags["address"] = f"unix:{path}"
    for name in ("workspace", "project", "config"):
        if given[name]:
            flags[name] = place = Path(given[name]).expanduser().resolve()
            if name != "config" and not place.is_dir():
                raise click.UsageError(f"{given[name]} is not a folder.")
    if given["project"] == ".":
        flags["project"] = configuration.CLIENTS[client].open_folder or flags["project"]
    arguments = ["-P", "-m", "memgrpc", "mcp"]
    for name, value in sorted(flags.items()):
        flag = f"--{name.replace('_', '-')}"
        arguments += [] if not value else [flag] if value is True else [flag, str(value)]
    return arguments


def _variables(settings: "Settings") -> dict[str, str]:
    """The shell's other MEMGRPC_* variables, such as the token, with paths made absolute."""
    kept = {}
    for variable, value in sorted(os.environ.items()):
        name = variable.removeprefix("MEMGRPC_")
        if name == variable or name in _SPELT_OUT or not value:
            continue
        setting = getattr(settings, name.lower(), None)
        if name.endswith("_FILE") or isinstance(setting, Path):
            value = str(Path(value).expanduser().absolute())
        elif name == "WORKSPACE_ROOTS":
            value = os.pathsep.join(map(str, settings.workspace_roots))
        kept[variable] = value
    return kept


def _as_toml(content: dict[str, Any]) -> str:
    import tomlkit

    return tomlkit.dumps(content).strip()
