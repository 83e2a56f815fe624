"""What every tool works on, and how tools are declared."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from memgrpc.client.blocking import Client
from memgrpc.client.results import Result
from memgrpc.errors import PermissionDenied
from memgrpc.integrations.scopes import Scopes
from memgrpc.v1.workspace_pb2 import SyncResult

F = TypeVar("F", bound=Callable[..., Any])
Effect = Literal["reads", "adds", "destroys"]


class ToolError(Exception):
    """A failure whose message is all that the model needs."""


class Toolbox:
    """The scopes are fixed at start-up, so a model cannot reach another user's memory."""

    def __init__(self, client: Client, scopes: Scopes, folder: Path | None) -> None:
        self.client, self.scopes, self.scope = client, scopes, scopes.home
        self.namespace = self.scope.ids.namespace
        self.folder = folder and folder.expanduser().resolve()
        self.notes = threading.local()  # `folder`: what the latest sync said of the folder itself

    def workspace(self) -> str | None:
        """The name of the folder's workspace, now up to date, if there is a folder."""
        return str(self.sync().workspace.name) if self.folder else None

    def sync(self, force: bool = False) -> Any:
        """Every file tool begins with this, so that it sees a file saved a moment ago."""
        if not self.folder:
            raise ToolError(
                "No folder of notes is set up. Ask the user to add --workspace FOLDER to memgrpc "
                "in the MCP configuration. The memory tools work without one."
            )
        client, namespace = self.client, self.namespace
        try:
            workspace = client.add_workspace(self.folder, watch=True, namespace=namespace)
            result = client.sync_workspace(workspace.name, force=force, namespace=namespace)
        except PermissionDenied:  # a token that only reads gets what watching has indexed
            known = [
                w for w in client.workspaces(namespace=namespace) if w.folder == str(self.folder)
            ]
            if force or not known:
                raise
            workspace, result = known[0], Result(SyncResult(workspace=known[0].proto))
        self.notes.folder = [text for text in result.warnings if text.startswith(workspace.folder)]
        return result


class Declared(NamedTuple):
    function: Callable[..., Any]  # takes the Toolbox first; its str(result) is what a model reads
    effect: Effect


TOOLS: dict[str, Declared] = {}


def tool(effect: Effect) -> Callable[[F], F]:
    def declare(function: F) -> F:
        TOOLS[function.__name__] = Declared(function, effect)
        return function

    return declare
