"""One module for each service. The docstrings are those of the clients' methods."""

from memgrpc.client.operations.admin import AdminOperations
from memgrpc.client.operations.conversations import ConversationOperations
from memgrpc.client.operations.memories import MemoryOperations
from memgrpc.client.operations.profiles import NamespaceProfileOperations, ProfileOperations
from memgrpc.client.operations.recall import RecallOperations
from memgrpc.client.operations.tools import ToolLogOperations
from memgrpc.client.operations.transfer import TransferOperations
from memgrpc.client.operations.workspaces import WorkspaceOperations


class ScopeOperations(
    MemoryOperations, ConversationOperations, ToolLogOperations, ProfileOperations, RecallOperations
):
    """What is done within one scope."""


class ClientOperations(
    AdminOperations, TransferOperations, NamespaceProfileOperations, WorkspaceOperations
):
    """What belongs to no one scope."""
