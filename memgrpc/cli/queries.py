"""The options that searching commands share."""

from typing import Any

import click

from memgrpc.cli.session import options
from memgrpc.errors import invalid


def tag_list(given: tuple[str, ...]) -> list[str] | None:
    return [tag.strip() for text in given for tag in text.split(",") if tag.strip()] or None


tags_option = click.option("-t", "--tags", multiple=True, help="Tags, with commas between.")
filter_options = options(
    tags_option,
    click.option("--since", metavar="DATE", help="From this ISO date (UTC) or time."),
    click.option("--until", metavar="DATE", help="Before this ISO date (UTC) or time."),
)
history_option = click.option(
    "--history",
    multiple=True,
    metavar="TURN",
    callback=lambda _context, _option, turns: turns or None,
    help="A turn that came before the query. Repeat it for several, oldest first.",
)
search_options = options(
    click.option(
        "-n",
        "--num",
        "limit",
        type=click.IntRange(1),
        default=10,
        show_default=True,
        help="How many results.",
    ),
    click.option("--hybrid", is_flag=True, help="By keyword and meaning.  [default]"),
    click.option("-k", "--keyword", is_flag=True, help="By keyword alone."),
    click.option("-s", "--semantic", is_flag=True, help="By meaning alone."),
    click.option(
        "--mode", type=click.Choice(["hybrid", "keyword", "semantic"]), help="The same, by name."
    ),
    click.option("--rerank", is_flag=True, help="Have a second model order the best results."),
    click.option("--explain", is_flag=True, help="Show each signal's part in the score."),
    history_option,
    filter_options,
)


def search_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """The client's keyword arguments, from the values of search_options."""
    modes = {name for name in ("hybrid", "keyword", "semantic") if given.pop(name)}
    modes |= {given["mode"]} - {None}
    if len(modes) > 1:
        raise invalid(
            " and ".join(f"--{mode}" for mode in sorted(modes)), "cannot be used together"
        )
    return given | {"mode": modes.pop() if modes else "hybrid", "tags": tag_list(given["tags"])}
