"""RecallService."""

from dataclasses import dataclass

from memgrpc.engine import (
    Call,
    Checks,
    Embedding,
    Reader,
    check_range,
)
from memgrpc.engine.kinds import MEMORY, MESSAGE, Source
from memgrpc.engine.kinds.memory import holding_now
from memgrpc.engine.summaries import summarise
from memgrpc.errors import invalid
from memgrpc.models.llm import Llm
from memgrpc.services.recall.contexts import Contexts
from memgrpc.services.recall.finder import API_KINDS, Finder, kinds_asked, recall_hit
from memgrpc.times import set_time
from memgrpc.v1 import recall_pb2 as pb


@dataclass
class RecallService:
    checks: Checks
    reader: Reader
    embedding: Embedding
    finder: Finder
    contexts: Contexts
    llm: Llm | None

    def recall(self, request: pb.RecallRequest, call: Call) -> pb.RecallResponse:
        usual = [kind for kind in API_KINDS.values() if kind.in_recall]
        kinds = self.finder.kinds(request, request.query, usual)
        found = self.finder.search(call, request, request.query, kinds)
        return pb.RecallResponse(hits=map(recall_hit, found.hits), info=found.info)

    def build_context(self, request: pb.BuildContextRequest, call: Call) -> pb.BuildContextResponse:
        return self.contexts.build(call, request)

    def find_themes(self, request: pb.FindThemesRequest, call: Call) -> pb.FindThemesResponse:
        check_range("count", request.count, 0, 100)
        check_range("central_count", request.central_count, 0, 20)
        if pb.RECORD_KIND_PASSAGE in request.kinds:
            raise invalid("kinds", "may not hold passages, which belong to no user's scope")
        kinds = kinds_asked(request, request.filter, [MEMORY, MESSAGE])
        sources = [holding_now() if kind is MEMORY else Source(kind) for kind in kinds]
        themes, warnings = self.reader.indexes.themes(
            self.reader.placed(request.scope, request.filter, sources),
            request.filter,
            self.embedding.space,
            request.count,
            request.central_count or 3,
        )
        shown = (hit.record for *_, central in themes for hit in central)
        self.checks.reply_size(sum(record.ByteSize() for record in shown))  # before it is built
        reply = pb.FindThemesResponse(warnings=warnings)
        for terms, size, start, end, central in themes:
            theme = reply.themes.add(terms=terms, size=size, central=map(recall_hit, central))
            set_time(theme.start_time, start)
            set_time(theme.end_time, end)
        if request.summarize:
            findings = [
                {
                    "terms": [*theme.terms],
                    "size": theme.size,
                    "examples": [h.match.snippet for h in theme.central],
                }
                for theme in reply.themes
            ]
            task = "These are the themes of one user's memories. Say what occupies the user."
            reply.summary = summarise(self.llm, call, task, findings)
        return reply
