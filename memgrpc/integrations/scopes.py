"""The scopes that a command or an MCP server reaches: a project's, the user's own, and teams'."""

from collections.abc import Sequence
from contextlib import suppress

from memgrpc.client.blocking import Client, Scope
from memgrpc.errors import NotFound, invalid, quoted
from memgrpc.projects import Project
from memgrpc.v1.memory_pb2 import ListMemoryVersionsRequest

PROJECT, USER = "project", "user"


class Scopes:
    """New records go to `home`, and searches also read the `further` ones."""

    def __init__(
        self, client: Client, own: Scope, project: Project | None = None, teams: Sequence[str] = ()
    ) -> None:
        """A team is the user id of its scope, with its model id after a slash if that differs."""
        self.project, ids = project, own.ids
        self.named = {USER: own}
        if project:
            self.named = {PROJECT: client.scope(ids.user_id, project.model_id, ids.namespace)}
            self.named[USER] = own
        for team in teams:
            user_id, _, model_id = team.partition("/")
            if not user_id or team in (PROJECT, USER):
                raise invalid("--team", f"cannot be {quoted(team)}; give NAME or NAME/MODEL")
            scope = client.scope(user_id, model_id or ids.model_id, ids.namespace)
            if all(scope.ids != other.ids for other in self.named.values()):
                self.named[team] = scope
        self.home, *self.further = self.named.values()

    def called(self, name: str | None) -> Scope:
        if name is not None and name not in self.named:
            raise invalid("scope", f"is {quoted(name)}; choose from {', '.join(self.named)}")
        return self.named[name] if name else self.home

    def name_of(self, scope: Scope | int) -> str | None:
        """By a scope or a hit's `scope_index`. None if there is only one, which needs no name."""
        place = scope if isinstance(scope, int) else [*self.named.values()].index(scope)
        return [*self.named][place] if self.further else None

    def holding(self, memory_id: str) -> Scope:
        """The first that has this memory, or else `home`, which will then say that it has not."""
        for scope in self.named.values() if self.further else ():
            with suppress(NotFound):
                scope.call(
                    ListMemoryVersionsRequest(scope=scope.ids, memory_id=memory_id, page_size=1)
                )
                return scope
        return self.home
