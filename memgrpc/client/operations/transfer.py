from collections.abc import Iterable, Iterator

from memgrpc.api import Proto
from memgrpc.client.methods import listing, operation
from memgrpc.client.results import Result
from memgrpc.client.steps import Pages, Steps, batch_id, batches
from memgrpc.client.values import build
from memgrpc.errors import invalid, quoted
from memgrpc.v1 import transfer_pb2 as pb

_BATCH_RECORDS = 200


class _WholePages(Pages[pb.ExportRecordsResponse]):
    """Yields the replies themselves, each with the embedder that only the first one names."""

    embedder: pb.EmbedderIdentity | None = None

    def turn(self, reply: Proto) -> tuple[list[pb.ExportRecordsResponse], bool]:
        if reply.HasField("embedder"):
            self.embedder = reply.embedder
        elif self.embedder is not None:
            reply.embedder.CopyFrom(self.embedder)
        self.request.page_token = reply.next_page_token
        return [reply], bool(reply.next_page_token)


class TransferOperations:
    @listing
    def export_records(
        self, *, user_id: str | None = None, namespace: str | None = None, page_size: int = 500
    ) -> Pages[pb.ExportRecordsResponse]:
        """Iterates over pages of all that a user, a namespace or the server has.

        A page has the `records` and `embedder` that `import_records` takes, as protobuf messages.
        """
        for name, value in (("user_id", user_id), ("namespace", namespace)):
            if value == "":  # on the wire, that would be everyone
                raise invalid(name, "is empty; leave it out to export all")
        request = build(
            pb.ExportRecordsRequest, user_id=user_id, namespace=namespace, page_size=page_size
        )
        return _WholePages(request, "records")

    @operation
    def import_records(
        self,
        records: Iterable[pb.Record],
        *,
        embedder: pb.EmbedderIdentity | None = None,
        validate_only: bool = False,
        protect_trusted: bool = False,
        embed_later: bool = False,
        request_id: str | None = None,
    ) -> Steps[Result]:
        """Stores those of any number of records that are not there yet.

        Returns `warnings`, and `results` with each record's `outcome` ("added", "present" or
        "refused") and `problem`. A refused record does not stop the others. With `embed_later`,
        they can be found by keyword at once, and are embedded in the background.
        """
        replies = pb.ImportRecordsResponse()
        for number, batch in enumerate(record_batches(map(_checked, records))):
            reply = yield build(
                pb.ImportRecordsRequest,
                records=batch,
                embedder=None if embedder == pb.EmbedderIdentity() else embedder,
                validate_only=validate_only,
                protect_trusted=protect_trusted,
                embed_later=embed_later,
                request_id=batch_id(request_id, number),
            )
            replies.results.extend(reply.results)
            replies.warnings.extend(text for text in reply.warnings if text not in replies.warnings)
        return Result(replies)


def record_batches(records: Iterable[pb.Record]) -> Iterator[list[pb.Record]]:
    """Small enough that other callers' writes get their turn in between."""
    return batches(records, _BATCH_RECORDS)


def _checked(record: object) -> pb.Record:
    if not isinstance(record, pb.Record):
        raise invalid("records", f"must hold Record messages, not {quoted(record)}")
    return record
