"""The commands that serve MCP, and that tell an editor how to start that server."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import Any

import click

from memgrpc.addresses import socket_path
from memgrpc.cli import output
from memgrpc.cli.session import FOLDER, Session, json_option, options, target_options
from memgrpc.errors import FailedPrecondition
from memgrpc.integrations.config_files import change_config
from memgrpc.integrations.mcp import DEFAULT_SETS, SETS, chosen_sets, configuration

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
      memgrpc mcp --workspace ~/notes --http 127.0.0.1:8765
    """
    if context.invoked_subcommand:
        if http or any(given.values()):
            raise click.UsageError("Put the options after `config CLIENT`.")
        return
    try:
        from memgrpc.integrations.mcp.server import Server
        from memgrpc.integrations.mcp.toolbox import Toolbox
    except ModuleNotFoundError:
        raise FailedPrecondition("the MCP server needs the extra: install memgrpc[mcp]") from None
    logging.basicConfig(level=logging.WARNING, stream=sys.stderr)
    sets, session = chosen_sets(given["tools"]), Session(given)
    toolbox = Toolbox(session.client, session.scope, given["workspace"])
    Server(toolbox, sets, log_calls=not given["no_tool_log"]).serve(http)


@mcp.command()
@click.argument("client", type=click.Choice(list(configuration.CLIENTS), case_sensitive=False))
@click.option("--write", is_flag=True, help="Merge it into the client's file, and keep a backup.")
@click.option(
    "--file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="That file, if it is not the usual one.",
)
@mcp_options
@json_option
def config(client: str, write: bool, file: Path | None, as_json: bool, **given: Any) -> None:
    """Print the configuration that makes an MCP client start memgrpc.

    \b
    Example:
      memgrpc mcp config vscode --workspace ~/notes --write
    """
    from memgrpc.settings import load_settings

    chosen_sets(given["tools"])
    # An editor has neither the shell's folder nor its variables, so everything is spelt out.
    given["config"] = given["config"] or os.environ.get("MEMGRPC_CONFIG")
    given["address"] = given["address"] or (not given["data"] and os.environ.get("MEMGRPC_ADDRESS"))
    settings = load_settings(given["config"], data=given["data"])
    given["data"] = None if given["address"] else settings.data
    given["user"] = given["user"] or settings.default_user_id
    given["model"] = given["model"] or settings.default_model_id
    if path := socket_path(given["address"] or ""):
        given["address"] = f"unix:{path}"
    if given["workspace"] and not given["workspace"].expanduser().is_dir():
        raise click.UsageError(f"{given['workspace']} is not a folder.")
    arguments = ["-P", "-m", "memgrpc", "mcp"]
    for name, value in sorted(given.items()):
        if name in ("workspace", "config") and value:
            value = Path(value).expanduser().resolve()
        flag = f"--{name.replace('_', '-')}"
        arguments += [] if not value else [flag] if value is True else [flag, str(value)]
    entry = configuration.entry(client, sys.executable, arguments)
    file = file or configuration.usual_file(client)
    if not write:
        click.echo(json.dumps(entry, indent=2))
        output.note(f"This belongs in {file}; --write puts it there.")
        return
    backup = change_config(file, lambda content: configuration.merge(content, entry)).backup
    if as_json:
        output.print_json({"file": str(file), "backup": backup and str(backup)})
    else:
        click.echo(f"Wrote {file}" + (f", after copying it to {backup}." if backup else "."))
        click.echo("Restart the client to load it.")
