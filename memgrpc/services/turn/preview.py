"""What a preview adds to a turn: an earlier end, the records, and the reason for a silence."""

from memgrpc.api import Proto
from memgrpc.engine import Call, Checks, copy_of
from memgrpc.engine.kinds import Hit
from memgrpc.errors import NotFound, invalid, quoted
from memgrpc.services.recall.contexts import Contexts
from memgrpc.services.recall.finder import recall_hit
from memgrpc.services.turn.recalling import Recollection
from memgrpc.services.turn.repeats import Placement
from memgrpc.services.turn.said import Said, Transcript
from memgrpc.text.small_talk import without_small_talk
from memgrpc.v1 import turn_pb2 as pb

_CLOSEST = 3
_AMPLE_BUDGET = 1_000_000
_SENTENCES = {
    pb.SILENCE_REASON_NO_QUERY: "The user has said nothing to search for.",
    pb.SILENCE_REASON_SMALL_TALK: "The message is only small talk, so nothing was searched for.",
    pb.SILENCE_REASON_NO_ROOM: "Nothing that was found fits in what standing leaves of max_tokens.",
    pb.SILENCE_REASON_ALREADY_GIVEN: "What bears on the message is in standing or the window.",
    pb.SILENCE_REASON_NOT_RELEVANT: "No record is close enough to the message to bear on it.",
    pb.SILENCE_REASON_NOTHING_FOUND: "A search finds no record outside standing and the window.",
}


def turn_of(checks: Checks, request: pb.PreviewTurnRequest) -> pb.TurnRequest:
    checks.name("last_message_id", request.last_message_id)
    if request.last_message_id and request.messages:
        raise invalid("last_message_id", "and messages cannot be used together")
    shared = pb.TurnRequest.DESCRIPTOR.fields_by_name
    return pb.TurnRequest(
        **{f.name: value for f, value in request.ListFields() if f.name in shared}
    )


def ending_with(call: Call, transcript: Transcript, request: pb.PreviewTurnRequest) -> Placement:
    """As if all that came after the request's last message were being replaced."""
    unseen = transcript.latest
    while unseen:
        for end, said in enumerate(unseen, 1):
            if said.message.id == request.last_message_id:
                return Placement(0, transcript.latest[:end], transcript.latest[end:])
        call.checkpoint()
        unseen = transcript.read_back(len(transcript.latest))
    raise NotFound(
        f"the conversation {quoted(request.conversation_id)} has no message "
        f"{quoted(request.last_message_id)}",
        field="last_message_id",
    )


def explained(
    contexts: Contexts, call: Call, found: Recollection, shown: list[Said], replaced: list[Said]
) -> pb.PreviewTurnResponse:
    reply = pb.PreviewTurnResponse(
        standing_token_count=found.standing.reply.token_count,
        standing_hits=map(recall_hit, found.standing.hits),
        recalled_hits=map(recall_hit, found.recalled.hits),
        query=found.asked.query.text,
    )
    found.add_to(reply.turn)
    if not reply.turn.recalled:
        reply.silence_reason, closest = _silence(contexts, call, found, shown, replaced)
        reply.silence = _SENTENCES[reply.silence_reason]
        reply.closest_hits.extend(map(recall_hit, closest[:_CLOSEST]))
    return reply


def _silence(
    contexts: Contexts, call: Call, found: Recollection, shown: list[Said], replaced: list[Said]
) -> tuple["pb.SilenceReason", list[Hit]]:
    """Lifts one restraint after another, until something would have been recalled."""
    asked, query = copy_of(found.asked), found.asked.query
    if asked.only_relevant and not query.vector:
        if not query.text.strip():
            return pb.SILENCE_REASON_NO_QUERY, []
        if not without_small_talk(query.text).strip():
            return pb.SILENCE_REASON_SMALL_TALK, []
    asked.max_tokens, asked.query.limit = _AMPLE_BUDGET, query.limit or 4 * _CLOSEST
    given = [*found.standing.records, *_stored(shown), *_stored(replaced)]
    if hits := contexts.recalled(call, asked, given).hits:
        return pb.SILENCE_REASON_NO_ROOM, hits
    question = [said for said in shown if said.chat.role == "user"][-1:]  # it would find itself
    given_ids = {record.id for record in given}
    hits = contexts.found(call, asked, _stored([*question, *replaced]))
    if hits := [hit for hit in hits if hit.record.id in given_ids]:
        return pb.SILENCE_REASON_ALREADY_GIVEN, hits
    asked.only_relevant = False
    if hits := contexts.found(call, asked, given):
        return pb.SILENCE_REASON_NOT_RELEVANT, hits
    return pb.SILENCE_REASON_NOTHING_FOUND, []


def _stored(messages: list[Said]) -> list[Proto]:
    return [said.message for said in messages if said.message.HasField("create_time")]
