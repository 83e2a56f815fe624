"""An error in the form that gRPC and Connect share."""

from urllib.parse import quote

from google.rpc import error_details_pb2

from memgrpc.api import Proto
from memgrpc.errors import ERROR_DOMAIN, MemgrpcError


def error_info(error: MemgrpcError) -> Proto:
    metadata = {"field": error.field} if error.field else {}
    return error_details_pb2.ErrorInfo(reason=error.reason, domain=ERROR_DOMAIN, metadata=metadata)


def plain_details(error: MemgrpcError) -> dict[str, str]:
    """The same as headers, for clients that do not have Google's messages at hand."""
    return {"memgrpc-reason": error.reason, "memgrpc-field": quote(error.field, safe="[]")}
