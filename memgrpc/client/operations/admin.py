from memgrpc.client.results import Result
from memgrpc.client.steps import Pages, Steps
from memgrpc.client.values import build
from memgrpc.v1 import admin_pb2 as pb


def health(client: object) -> Steps[Result]:
    """`status` ("healthy", "degraded" or "critical"), `reason`, `record_counts` and more."""
    return Result((yield pb.GetHealthRequest()))


def scopes(
    client: object, *, namespace: str | None = None, user_id: str | None = None
) -> Pages[Result]:
    """Iterates over the scopes that have been written to, each with its `record_counts`."""
    return Pages(build(pb.ListScopesRequest, namespace=namespace, user_id=user_id), "scopes")


def erase_user(client: object, user_id: str, *, namespace: str | None = None) -> Steps[Result]:
    """Deletes everything of a user under every model id, and returns the counts."""
    return Result((yield build(pb.EraseUserRequest, namespace=namespace, user_id=user_id)))
