"""The command line."""

import gc
import os
import re
import sys
from contextlib import suppress
from importlib import import_module
from keyword import iskeyword

import click

from memgrpc.errors import InvalidArgument, MemgrpcError, NotFound
from memgrpc.version import VERSION

# The module of each command, which is imported only when that command runs.
_COMMANDS = {
    **dict.fromkeys(["search", "index", "watch", "files", "stats"], "files"),
    **dict.fromkeys(["remember", "recall", "memories", "forget", "history", "context"], "memory"),
    **dict.fromkeys(["reminders", "review", "merge"], "memory"),
    **dict.fromkeys(["serve", "health", "stop", "reembed"], "serving"),
    **dict.fromkeys(["token", "audit", "erase"], "access"),
    **dict.fromkeys(["backup", "restore", "verify", "migrate", "compact"], "upkeep"),
    "aside": "aside",
    **dict.fromkeys(["users", "profile"], "profiles"),
    "extract": "extract",
    "bench": "bench",
    **dict.fromkeys(["import", "export"], "transfer"),
    **dict.fromkeys(["setup", "hook"], "coding_agents"),
    "mcp": "mcp",
    "completion": "completion",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"memgrpc.cli.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name + "_" * iskeyword(cmd_name))
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="memgrpc")
def cli() -> None:
    """Long-term memory for AI agents.

    Commands use the server that holds the data folder, and start one if none does. They exit with
    0 if all went well, 2 for bad input, 3 if something was not found, and 1 for any other failure.

    \b
    Examples:
      memgrpc search "deep work" --in ~/notes
      memgrpc remember "Chose the MIT licence" -c decision
      memgrpc mcp config cursor --workspace ~/notes --write
    """


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # our only forks are to run a server
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    # Most commands last a moment, of which collecting garbage during imports, and taking the
    # interpreter apart afterwards, would be a good part.
    gc.set_threshold(50_000)
    status = _run()
    with suppress(OSError, ValueError):  # the reader has gone
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


def _run() -> int:
    try:
        return int(cli(prog_name="memgrpc", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return 130
    except Exception as error:
        from memgrpc.cli.output import plain

        known = isinstance(error, MemgrpcError | OSError)
        # The way to a field within a request means nothing here.
        text = re.sub(r"^(write\.memory\.|query\.(?=text))", "", str(error))
        click.echo(f"memgrpc: {plain(text if known else repr(error))}", err=True)
        return 2 if isinstance(error, InvalidArgument) else 3 if isinstance(error, NotFound) else 1
