"""The command line."""

import sys

import click

import memgrpc
from memgrpc.cli.serving import reembed, serve
from memgrpc.errors import InvalidArgument, MemgrpcError


@click.group(commands=[serve, reembed], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(memgrpc.__version__, prog_name="memgrpc")
def cli() -> None:
    """Long-term memory for AI agents."""


def main() -> None:
    try:
        cli(prog_name="memgrpc")
    except (MemgrpcError, OSError) as error:
        click.echo(f"memgrpc: {error}", err=True)
        sys.exit(2 if isinstance(error, InvalidArgument) else 1)
