"""ProfileService: its methods for entries and events, joined with those for users and blobs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.engine import Call, Kind, Searcher, Transaction, check_range, check_time, copy_of
from memgrpc.engine.kinds import ENTRY, EVENT, GIST, Source
from memgrpc.errors import NotFound, invalid, quoted
from memgrpc.search import Between, Order
from memgrpc.services.profile import entries
from memgrpc.services.profile.blobs import BlobMethods
from memgrpc.services.profile.buffer import touch_user
from memgrpc.services.profile.config import slot_name
from memgrpc.services.profile.events import Embedded, put_event, with_gists
from memgrpc.services.profile.users import UserMethods
from memgrpc.v1 import profile_pb2 as pb
from memgrpc.v1.search_pb2 import Query

_EVENT_FIELDS = ("summary", "changes", "tags", "metadata_json")


@dataclass
class ProfileService(UserMethods, BlobMethods):
    searcher: Searcher

    def create_entry(self, request: pb.CreateEntryRequest, call: Call) -> pb.CreateEntryResponse:
        scope, given = self.checks.scope(request.scope), self._checked_entry(request.entry, True)
        vectors = Embedded(self.embedding, call, [(ENTRY, given)])

        def plan(transaction: Transaction) -> pb.CreateEntryResponse:
            entry = entries.new_entry(given)
            transaction.insert(ENTRY, entry, vectors.of(ENTRY, entry))
            touch_user(transaction)
            return pb.CreateEntryResponse(entry=entry)

        return self.writer.write(call, scope, request, plan)

    def update_entry(self, request: pb.UpdateEntryRequest, call: Call) -> pb.UpdateEntryResponse:
        scope, given = self.checks.scope(request.scope), self._checked_entry(request.entry, False)

        def revised(transaction: Transaction) -> tuple[pb.Entry, pb.Entry]:
            old = transaction.require(ENTRY, given.id, "entry.id")
            new = copy_of(old)
            for name in ("topic", "sub_topic", "metadata_json"):
                setattr(new, name, getattr(given, name) or getattr(old, name))
            if given.content not in ("", old.content):
                entries.revise(new, given.content, times.now())
                del new.sources[:]
            times.set_time(new.update_time, times.now())
            return old, new

        vectors = self._embedded_ahead(call, request, lambda trial: [(ENTRY, revised(trial)[1])])

        def plan(transaction: Transaction) -> pb.UpdateEntryResponse:
            old, new = revised(transaction)
            transaction.replace(ENTRY, old, new, vectors.of(ENTRY, new))
            touch_user(transaction)
            return pb.UpdateEntryResponse(entry=new)

        return self.writer.write(call, scope, request, plan)

    def delete_entry(self, request: pb.DeleteEntryRequest, call: Call) -> pb.DeleteEntryResponse:
        def plan(transaction: Transaction) -> pb.DeleteEntryResponse:
            transaction.delete(ENTRY, transaction.require(ENTRY, request.entry_id, "entry_id"))
            return pb.DeleteEntryResponse()

        return self.writer.write(call, self.checks.scope(request.scope), request, plan)

    def get_profile(self, request: pb.GetProfileRequest, call: Call) -> pb.GetProfileResponse:
        with self.writer.read(self.checks.scope(request.scope)) as transaction:
            found = entries.stored_entries(transaction.snapshot, request.include_ended)
        if request.related_to.strip():
            query = Query(text=request.related_to, limit=self.checks.settings.max_results)
            hits = self.searcher.search(call, request.scope, query, [Source(ENTRY)]).hits
            places = {hit.record.id: place for place, hit in enumerate(hits)}
            found.sort(key=lambda entry: places.get(entry.id, len(places)))
        found = entries.chosen(self.checks, found, request.choice)
        fitting = self._fitting(list(map(entries.entry_line, found)), request.max_tokens)
        return pb.GetProfileResponse(entries=found[:fitting])

    def list_events(self, request: pb.ListEventsRequest, call: Call) -> pb.ListEventsResponse:
        reply = self.reader.page(
            request, pb.ListEventsResponse, [Source(EVENT)], Order(newest_first=True)
        )
        if request.max_tokens:
            fitting = self._fitting(list(map(EVENT.text, reply.events)), request.max_tokens)
            del reply.events[fitting:]
            reply.next_page_token = ""
        return reply

    def update_event(self, request: pb.UpdateEventRequest, call: Call) -> pb.UpdateEventResponse:
        scope = self.checks.scope(request.scope)
        given, paths = request.event, request.update_mask.paths
        if not paths or not set(paths) <= set(_EVENT_FIELDS):
            raise invalid(
                "update_mask", f"is {quoted(list(paths))}; name any of {', '.join(_EVENT_FIELDS)}"
            )
        self.checks.record("event", given)
        self.checks.text("event", EVENT.text(given), "max_metadata_bytes")
        self.checks.names("event.tags", [tag.name for tag in given.tags], "max_tags")
        for at, tag in enumerate(given.tags):
            self.checks.name(f"event.tags[{at}].value", tag.value)

        def revised(transaction: Transaction) -> tuple[pb.Event, pb.Event]:
            old = transaction.require(EVENT, given.id, "event.id")
            new = copy_of(old)
            request.update_mask.MergeMessage(given, new, replace_repeated_field=True)
            for source in new.sources:  # which would keep the text of a line that was taken out
                source.parts[:] = [line for line in source.parts if line in new.summary]
            times.set_time(new.update_time, times.now())
            return old, new

        vectors = self._embedded_ahead(call, request, lambda trial: with_gists(revised(trial)[1]))

        def plan(transaction: Transaction) -> pb.UpdateEventResponse:
            old, new = revised(transaction)
            put_event(transaction, old, new, vectors)
            return pb.UpdateEventResponse(event=new)

        return self.writer.write(call, scope, request, plan)

    def delete_event(self, request: pb.DeleteEventRequest, call: Call) -> pb.DeleteEventResponse:
        def plan(transaction: Transaction) -> pb.DeleteEventResponse:
            transaction.delete(EVENT, transaction.require(EVENT, request.event_id, "event_id"))
            return pb.DeleteEventResponse()

        return self.writer.write(call, self.checks.scope(request.scope), request, plan)

    def search_events(self, request: pb.SearchEventsRequest, call: Call) -> bytes:
        kind = GIST if request.gists else EVENT
        since = check_time("created_after", request, "created_after")
        source = Source(kind, () if since is None else (Between("create_time", low=since),))
        found = self.searcher.search(call, request.scope, request.query, [source])
        return found.reply(pb.SearchEventsResponse, kind.name)

    def _embedded_ahead(
        self, call: Call, request: Proto, records: Callable[[Transaction], list[tuple[Kind, Proto]]]
    ) -> Embedded:
        """Tries a change out on a snapshot, to learn which texts it will write."""
        texts = []
        with self.writer.read(self.checks.scope(request.scope)) as trial, suppress(NotFound):
            texts = records(trial)  # if it is missing, the write says so, unless it is a replay
        return Embedded(self.embedding, call, texts)

    def _fitting(self, texts: list[str], max_tokens: int) -> int:
        """How many of them fit, counting the first whatever its size."""
        check_range("max_tokens", max_tokens, 0, 2**31)
        if not max_tokens:
            return len(texts)
        totals = accumulate(map(self.embedding.counter().count, texts))
        return max(1, sum(total <= max_tokens for total in totals))

    def _checked_entry(self, given: pb.Entry, is_new: bool) -> pb.Entry:
        entry: pb.Entry = copy_of(given)
        entry.topic, entry.sub_topic = slot_name(entry.topic), slot_name(entry.sub_topic)
        self.checks.name("entry.topic", entry.topic, is_new)
        self.checks.name("entry.sub_topic", entry.sub_topic, is_new)
        self.checks.text("entry.content", entry.content, "max_metadata_bytes", is_new)
        self.checks.record("entry", entry)
        for name in ("sources", "history", "update_count"):
            entry.ClearField(name)
        return entry
