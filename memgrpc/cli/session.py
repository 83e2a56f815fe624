"""The options that every client command has, and the connection that they lead to."""

import functools
import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memgrpc.cli import output
from memgrpc.errors import invalid
from memgrpc.projects import project_of
from memgrpc.run_folder import require_data_folder, require_store

if TYPE_CHECKING:
    from memgrpc.client.blocking import Client, Scope

F = TypeVar("F", bound=Callable[..., Any])
DEFAULT_ID = "default"
# It need not exist: a folder that is away keeps its index, and the server refuses an unknown one.
FOLDER = click.Path(file_okay=False, path_type=Path)


def options(*each: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several click options as one decorator."""
    return lambda command: functools.reduce(lambda made, add: add(made), reversed(each), command)


namespace_flag = functools.partial(click.option, "--namespace", envvar="MEMGRPC_NAMESPACE")
config_option = click.option("--config", metavar="FILE", help="Settings: TOML, or Memobase's YAML.")
data_options = options(
    click.option("--data", metavar="DIR", help="The data folder."), config_option
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
server_options = options(
    data_options,
    click.option("--address", metavar="ADDR", help="Use this server, not the data folder's."),
)
target_options = options(
    server_options,
    click.option("--user", help="Whose memory.  [default: default]"),
    click.option("--model", help="With which model.  [default: default]"),
    namespace_flag(help="In which namespace.  [default: default]"),
    click.option(
        "--project",
        type=click.Path(file_okay=False),
        metavar="FOLDER",
        help="Use the memory of the project that this folder is in; . is the current one.",
    ),
    click.option("--team", multiple=True, metavar="NAME", help="Also search this team's memory."),
)
TARGET_NAMES = ("data", "config", "address", "user", "model", "namespace", "project", "team")


def with_variables(given: dict[str, Any]) -> dict[str, Any]:
    """The options, with the MEMGRPC_* variable in place of each that was left out."""
    names = ("config", "user", "model", "project", *(() if given["data"] else ("address",)))
    chosen = {name: given[name] or os.environ.get(f"MEMGRPC_{name.upper()}") for name in names}
    teams = ",".join(given["team"] or [os.environ.get("MEMGRPC_TEAM", "")]).split(",")
    return given | chosen | {"team": [team.strip() for team in teams if team.strip()]}


class Session:
    def __init__(self, given: dict[str, Any], as_json: bool = False) -> None:
        from memgrpc.client.blocking import connect
        from memgrpc.client.local import connect_local
        from memgrpc.integrations.scopes import Scopes
        from memgrpc.settings import load_settings

        logging.getLogger("memgrpc").setLevel(logging.ERROR)  # commands print warnings themselves
        self.as_json, self.namespace = as_json, given["namespace"]
        settings = load_settings(given["config"], data=given["data"])
        self.given, self.settings = given, settings
        if given["address"] and given["data"]:
            raise invalid("--address", "and --data cannot be used together")
        chosen = with_variables(given)
        address, project = chosen["address"], chosen["project"]
        if project and not Path(project).expanduser().is_dir():
            raise invalid("--project", f"names {project}, which is not a folder")
        self.is_remote = bool(address)
        if settings.store and not address:
            require_store(settings.data, settings.store)
        config = Path(given["config"]).expanduser().absolute() if given["config"] else None
        self.client: Client = (
            connect(address, timeout=600) if address else connect_local(settings.data, config)
        )
        own = self.client.scope(
            chosen["user"] or settings.default_user_id or DEFAULT_ID,
            chosen["model"] or settings.default_model_id or DEFAULT_ID,
            self.namespace,
        )
        self.scopes = Scopes(
            self.client, own, project_of(project) if project else None, chosen["team"]
        )
        self.scope: Scope = self.scopes.home
        if given["project"]:  # for a command that reads the flags, such as import, it is a model id
            self.given = given | {"model": self.scope.ids.model_id}

    def show(self, value: Any, readable: Callable[[Any], None]) -> None:
        (output.print_json if self.as_json else readable)(value)


def client_command(function: Callable[..., None]) -> click.Command:
    """A command whose first argument is a Session. Apply it last, above the command's options."""

    @functools.wraps(function)
    def run(as_json: bool, **given: Any) -> None:
        session = Session({name: given.pop(name) for name in TARGET_NAMES}, as_json)
        notice = threading.Timer(4, _explain_wait, [session])
        notice.daemon = True
        notice.start()
        try:
            function(session, **given)
        finally:
            notice.cancel()
            session.client.close()

    command = click.command()(run)
    return json_option(target_options(command))


def admin_command(function: Callable[..., None]) -> click.Command:
    """Like client_command, for one that works on no single scope."""

    @functools.wraps(function)
    def run(as_json: bool, **given: Any) -> None:
        server = {name: given.pop(name) for name in ("data", "config", "address")}
        session = Session(dict.fromkeys(TARGET_NAMES) | server, as_json)
        may_be_new = session.settings.store or function.__name__ in ("create", "bench")
        if not session.is_remote and not may_be_new:
            require_data_folder(session.settings.data)
        with session.client:
            function(session, **given)

    return json_option(server_options(click.command()(run)))


def _explain_wait(session: Session) -> None:
    with suppress(Exception):  # the command itself reports what is wrong
        if session.client.health().embedder.state == "loading":
            output.note("Loading the model. The first run downloads it.")
