"""The commands for folders of notes."""

import functools
import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from memgrpc.cli import output
from memgrpc.cli.queries import search_arguments, search_options
from memgrpc.cli.session import FOLDER, Session, client_command
from memgrpc.errors import NotFound

in_option = click.option("--in", "folder", type=FOLDER, metavar="FOLDER", help="A folder of notes.")
collection_option = click.option(
    "-f",
    "--filter",
    "--collection",
    "collection",
    help="all, posts, outlines, prompts, kb, or one of your settings'.",
)

_SKIP_REASONS = {
    "other_type": "not named like notes, and not listed in a .memgrpcinclude",
    "ignored": "excluded by a .gitignore",
    "unreadable": "unreadable, as the warnings say",
}


def folder_argument(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command its `folder`, from either FOLDER or --in."""

    @click.argument("named", metavar="[FOLDER]", type=FOLDER, required=False)
    @in_option
    @functools.wraps(command)
    def run(session: Session, named: Path | None, folder: Path | None, **given: Any) -> None:
        if named and folder:
            raise click.UsageError("Give FOLDER or --in, not both.")
        command(session, folder=named or folder, **given)

    return run


def open_folder(session: Session, folder: Path, embedded: bool = False) -> str:
    """Brings a folder's index up to date, and returns the name of its workspace."""
    name: str = session.client.add_workspace(folder, namespace=session.namespace).name
    _sync(session, name, embedded)
    return name


def _sync(session: Session, name: str, embedded: bool = False, force: bool = False) -> Any:
    with output.Working("Reading files"):
        result = session.client.sync_workspace(name, force=force, namespace=session.namespace)
    output.warn(result.warnings)
    if embedded and result.workspace.pending_count:
        _await_embedding(session, result.workspace)
    return result


def _await_embedding(session: Session, workspace: Any) -> None:
    from tqdm import tqdm

    client, total, state = session.client, workspace.pending_count, "loading"
    pause = 0.1 if sys.stderr.isatty() else 5
    with tqdm(total=total, desc="Embedding", unit=" passages", mininterval=pause, delay=0.5) as bar:
        while workspace.pending_count and state in ("loading", "ready"):
            time.sleep(0.1)
            health = client.health()
            state = health.embedder.state
            if health.status != "healthy" and state != "loading":
                output.warn([health.reason])
                break
            workspace = _state(session, workspace.name)
            bar.set_description("Embedding" if state == "ready" else "Loading the model", False)
            bar.update(total - workspace.pending_count - bar.n)


def _folders(session: Session) -> dict[str, str]:
    """What to put before a workspace's paths, where several are shown together."""
    workspaces = session.client.workspaces(namespace=session.namespace)
    return {workspace.name: f"{workspace.folder or workspace.name}/" for workspace in workspaces}


def _state(session: Session, name: str) -> Any:
    for workspace in session.client.workspaces(namespace=session.namespace):
        if workspace.name == name:
            return workspace
    raise NotFound(f"the workspace {name} has been removed")


def _read(session: Session, names: list[str], wanted: str) -> tuple[str, Any]:
    """The best match in any workspace, and which that is: the exact path, or else the shortest."""
    matches = []
    for name in names:
        with suppress(NotFound):
            found = session.client.read_file(name, wanted, namespace=session.namespace)
            matches.append((name, found))
    if not matches:
        raise NotFound(f"no file is named like {wanted!r}")
    return min(matches, key=lambda match: (match[1].path != wanted, len(match[1].path)))


def _chosen(session: Session, folder: Path | None) -> list[str]:
    """The folder's workspace, or else all that there are; each brought up to date."""
    if folder:
        return [open_folder(session, folder)]
    names = [workspace.name for workspace in session.client.workspaces(namespace=session.namespace)]
    for name in names:
        _sync(session, name)
    return names


@client_command
@click.argument("query")
@in_option
@collection_option
@search_options
def search(session: Session, query: str, folder: Path | None, explain: bool, **given: Any) -> None:
    """Search a folder of notes; or, with no --in, memories, messages and all indexed folders.

    The first search of a folder by meaning waits until it is embedded. A --keyword one does not.

    \b
    Examples:
      memgrpc search "deep work" --in ~/notes
      memgrpc search paradox --in ~/notes --keyword -f posts -n 3 --json
    """
    arguments = search_arguments(given)
    if not query.strip():
        raise click.UsageError("QUERY is blank.")
    if folder:
        name = open_folder(session, folder, embedded=arguments["mode"] != "keyword")
        hits = session.client.search_files(name, query, namespace=session.namespace, **arguments)
    else:
        names = _chosen(session, None)
        kinds = ["memory", "message", "passage"] if names else ["memory", "message"]
        if arguments["collection"]:
            kinds = ["passage"]
        hits = session.scope.recall(
            query,
            workspaces=names and "*",
            kinds=kinds,
            further_scopes=session.scopes.further,
            **arguments,
        )
    output.warn(hits.warnings)
    folders = {} if folder else _folders(session)
    session.show(hits, lambda _: output.print_hits(hits, explain, folders))


@client_command
@folder_argument
@click.option("--force", is_flag=True, help="Read and embed every file again.")
@click.option("--no-wait", is_flag=True, help="Leave the embedding to go on in the background.")
@click.option(
    "--remove",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Erase this folder's index instead.",
)
def index(
    session: Session, folder: Path | None, force: bool, no_wait: bool, remove: Path | None
) -> None:
    """Index a folder, by default the current one, and embed it.

    \b
    Examples:
      memgrpc index ~/notes
      memgrpc index --remove ~/notes
    """
    client, namespace = session.client, session.namespace
    if remove:
        places = (str(remove), str(remove.resolve()))
        names = [
            w.name
            for w in client.workspaces(namespace=namespace)
            if w.folder in places or w.name in places
        ]
        if not names:
            raise NotFound(f"{remove} is not indexed")
        for name in names:
            client.remove_workspace(name, namespace=namespace)
        session.show({"removed": names}, lambda _: click.echo("Erased the index."))
        return
    name = client.add_workspace(folder or ".", namespace=namespace).name
    result = _sync(session, name, embedded=not no_wait, force=force)
    result.workspace = _state(session, name)
    counts = (
        f"{getattr(result, f'{what}_count'):,} {what}"
        for what in ("added", "changed", "removed", "unchanged")
    )

    def readable(_: object) -> None:
        click.echo(f"Files: {', '.join(counts)}.")
        for own in result.skipped:
            examples = ", ".join(own.example_paths) + ", …" * (own.count > len(own.example_paths))
            why = _SKIP_REASONS.get(own.reason, own.reason)
            click.echo(f"Skipped {own.count:,} ({why}): {output.line(examples)}")

    session.show(result, readable)


@client_command
@folder_argument
def watch(session: Session, folder: Path | None) -> None:
    """Keep a folder indexed and print each change, until Ctrl-C. --json prints an object a line.

    \b
    Example:
      memgrpc watch ~/notes
    """
    client, namespace, place = session.client, session.namespace, folder or Path()
    name = open_folder(session, place)
    known = {file.path: file.etag for file in client.files(name, namespace=namespace)}
    output.note(f"Watching {place}. Files: {len(known):,}.")
    revision, warned = 0, None
    while True:
        # Compared by listing, since another process may be the one whose sync sees a change.
        result = client.sync_workspace(name, namespace=namespace)
        output.warn([] if warned is None else [w for w in result.warnings if w not in warned])
        warned = result.warnings
        if result.workspace.revision != revision:
            revision, before = result.workspace.revision, known
            known = {file.path: file.etag for file in client.files(name, namespace=namespace)}
            for path in sorted({path for path, _ in before.items() ^ known.items()}):
                change = (
                    "removed" if path not in known else "changed" if path in before else "added"
                )
                as_json = json.dumps({"change": change, "path": path})
                click.echo(as_json if session.as_json else f"{change:8}{output.line(path)}")
        time.sleep(1)


@client_command
@folder_argument
@collection_option
@click.option("--read", metavar="NAME", help="Print the file whose path or name is most like this.")
@click.option("--backlinks", metavar="NAME", help="List the links to the file most like this.")
def files(
    session: Session,
    folder: Path | None,
    collection: str | None,
    read: str | None,
    backlinks: str | None,
) -> None:
    """List the files of a folder, or of all indexed folders.

    \b
    Examples:
      memgrpc files ~/notes -f posts
      memgrpc files ~/notes --read "reading list"
      memgrpc files ~/notes --backlinks Kubernetes
    """
    if read and backlinks:
        raise click.UsageError("Give --read or --backlinks, not both.")
    names = _chosen(session, folder)
    if backlinks:
        _show_backlinks(session, *_read(session, names, backlinks))
        return
    if read:
        _, found = _read(session, names, read)
        output.note(", or ".join([found.path, *found.other_matches]))
        text = output.plain(found.content) if sys.stdout.isatty() else found.content
        session.show(found, lambda _: click.echo(text, nl=False, color=True))
        return

    def readable(listed: list[dict[str, Any]]) -> None:
        if not listed:
            output.note("No files." if names else "No folder is indexed: give one.")
        folders = _folders(session) if len(names) > 1 else {}
        for file in listed:
            file["path"] = folders.get(file["workspace"], "") + file["path"]
            file["title"] = file["title"] or file["warning"]
            click.echo(
                f"{click.style(output.line(file['path']), fg='cyan')}  {output.line(file['title'])}"
            )

    listed = [
        file.to_dict() | {"workspace": name}
        for name in names
        for file in session.client.files(name, collection, namespace=session.namespace)
    ]
    session.show(listed, readable)


def _show_backlinks(session: Session, name: str, file: Any) -> None:
    found = list(session.client.backlinks(name, file.path, exact=True, namespace=session.namespace))

    def readable(_: object) -> None:
        output.note(output.line(f"Files that link to {file.path}: {len(found):,}"))
        for source in found:
            for line, text in {link.line: link.text for link in source.links}.items():
                place = click.style(f"{output.line(source.path)}:{line}", fg="cyan")
                click.echo(f"{place}  {output.line(text)}")

    session.show(found, readable)


@client_command
@folder_argument
def stats(session: Session, folder: Path | None) -> None:
    """Count the memories, and the files of a folder or of all indexed folders.

    \b
    Example:
      memgrpc stats --in ~/notes
    """
    names, memories = _chosen(session, folder), session.scope.stats()
    workspaces = [
        session.client.workspace_stats(name, namespace=session.namespace) for name in names
    ]

    def readable(_: object) -> None:
        click.secho("Memories", fg="green")
        output.print_table(
            {"total": memories.count, **memories.categories, "bytes": memories.content_bytes}, "  "
        )
        for found in workspaces:
            state = found.workspace
            click.secho(output.line(state.folder or state.name), fg="green")
            totals = {"files": found.file_count, **found.collections, "words": found.word_count}
            embedded = {"passages": state.passage_count, "not embedded": state.pending_count}
            output.print_table(totals | embedded, "  ")

    session.show({"memories": memories, "workspaces": workspaces}, readable)
