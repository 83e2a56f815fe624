"""TransferService."""

from contextlib import closing
from dataclasses import dataclass

from memgrpc.engine import Call, Catalogue, Checks, Embedding, Page
from memgrpc.services.transfer.exporting import exported
from memgrpc.services.transfer.importing import Import, Importer
from memgrpc.store.contract import Store
from memgrpc.v1 import transfer_pb2 as pb


@dataclass
class TransferService:
    checks: Checks
    store: Store
    catalogue: Catalogue
    embedding: Embedding
    importer: Importer

    def export_records(
        self, request: pb.ExportRecordsRequest, call: Call
    ) -> pb.ExportRecordsResponse:
        reply = pb.ExportRecordsResponse()
        self.checks.name("namespace", request.namespace)
        self.checks.name("user_id", request.user_id)
        page, known = Page(self.checks, request, by_name=True), self.embedding.fingerprint
        with closing(
            exported(self.store, self.catalogue, self.embedding.space, request, page.after)
        ) as records:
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
        self.checks.batch("records", request.records)
        return Import(self.importer, request, call).run()
