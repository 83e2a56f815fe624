"""One module for each service. The docstrings are those of the clients' methods."""

from typing import Generic, TypeVar

from memgrpc.client.operations.admin import AdminOperations
from memgrpc.client.operations.conversations import ConversationOperations
from memgrpc.client.operations.memories import MemoryOperations
from memgrpc.client.operations.profiles import NamespaceProfileOperations, ProfileOperations
from memgrpc.client.operations.recall import RecallOperations
from memgrpc.client.operations.tools import ToolLogOperations
from memgrpc.client.operations.transfer import TransferOperations
from memgrpc.client.operations.turns import TurnOperations
from memgrpc.client.operations.workspaces import WorkspaceOperations
from memgrpc.client.steps import DEFAULT_RETRY_SECONDS, DEFAULT_TIMEOUT
from memgrpc.client.values import build
from memgrpc.v1 import common_pb2


class ScopeOperations(
    MemoryOperations,
    ConversationOperations,
    ToolLogOperations,
    ProfileOperations,
    RecallOperations,
    TurnOperations,
):
    """What is done within one scope."""


T = TypeVar("T")  # a client's transport
S = TypeVar("S", bound=ScopeOperations)  # and its class of scope


class ClientOperations(
    AdminOperations,
    TransferOperations,
    NamespaceProfileOperations,
    WorkspaceOperations,
    Generic[T, S],
):
    """What belongs to no one scope, and the state that both clients have."""

    _scope_class: type[S]

    def __init__(
        self,
        transport: T,
        timeout: float | None = DEFAULT_TIMEOUT,
        retry_seconds: float = DEFAULT_RETRY_SECONDS,
    ) -> None:
        self.timeout, self.retry_seconds = timeout, retry_seconds
        self._transport, self._closed = transport, False

    def scope(
        self, user_id: str | None = None, model_id: str | None = None, namespace: str | None = None
    ) -> S:
        """Ids that are left out take the server's defaults, if it has any."""
        ids = build(common_pb2.Scope, user_id=user_id, model_id=model_id, namespace=namespace)
        return self._scope_class(self, ids)
