"""TransferService: records out of the store and into it."""

from contextlib import closing

from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.paging import Page
from memgrpc.services.profile.flusher import Flusher
from memgrpc.services.transfer.exporting import exported
from memgrpc.services.transfer.importing import Import
from memgrpc.services.workspace.service import WorkspaceService
from memgrpc.v1 import transfer_pb2 as pb


class TransferService:
    def __init__(self, core: Core, workspaces: WorkspaceService, flusher: Flusher) -> None:
        self._core, self._workspaces, self._flusher = core, workspaces, flusher

    def export_records(
        self, request: pb.ExportRecordsRequest, call: Call
    ) -> pb.ExportRecordsResponse:
        core, reply = self._core, pb.ExportRecordsResponse()
        core.checks.name("namespace", request.namespace)
        core.checks.name("user_id", request.user_id)
        page, known = Page(core.checks, request, by_name=True), core.embedding.fingerprint
        with closing(exported(core, request, page.after)) as records:
            reply.next_page_token = page.fill(reply.records, records)
        if known.dimension and not page.after:
            reply.embedder.CopyFrom(
                pb.EmbedderIdentity(
                    model=known.model, dimension=known.dimension, probes=known.probes
                )
            )
        return reply

    def import_records(
        self, request: pb.ImportRecordsRequest, call: Call
    ) -> pb.ImportRecordsResponse:
        self._core.checks.batch("records", request.records)
        return Import(self._core, self._workspaces, self._flusher, request, call).run()
