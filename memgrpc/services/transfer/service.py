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
        self.checks.name("namespace", request.namespace)
        self.checks.name("user_id", request.user_id)
        page, known = Page(self.checks, request, by_name=True), self.embedding.fingerprint
        records = exported(self.store, self.catalogue, self.embedding.space, request, page.after)
        with closing(records):
            reply = page.fill(pb.ExportRecordsResponse(), records)
        if known.dimension and not page.after:
            reply.embedder.model, reply.embedder.dimension = known.model, known.dimension
            reply.embedder.probes.extend(known.probes)
        return reply

    def import_records(
        self, request: pb.ImportRecordsRequest, call: Call
    ) -> pb.ImportRecordsResponse:
        self.checks.batch("records", request.records)
        return Import(self.importer, request, call).run()
