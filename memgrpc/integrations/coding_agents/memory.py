"""What is stored at each moment of a coding agent's chat, and what the agent is told."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from memgrpc.client.blocking import Client, Scope
from memgrpc.client.results import Context
from memgrpc.errors import AlreadyExists
from memgrpc.integrations.coding_agents.chats import Chat, Chats
from memgrpc.integrations.coding_agents.events import Event
from memgrpc.integrations.coding_agents.fixes import earlier_fix, marks_of
from memgrpc.integrations.coding_agents.programs import PROGRAMS

# Claude Code and Cursor take 10,000 characters, and Codex about as many bytes.
MOST_BYTES = 9_500
_QUERY_CHARACTERS, _LAST_MESSAGES, _LEAST_TOKENS = 2_000, 6, 50
_EPOCH = datetime.fromtimestamp(0, UTC)
_OWN, _PROJECT = "From the user's own memory:", "From this project's memory:"


class AgentMemory:
    def __init__(self, client: Client, chats: Chats, default_user: str, default_model: str) -> None:
        self._client, self._chats = client, chats
        self._default_user, self._default_model = default_user, default_model

    def handle(self, event: Event, deliver: Callable[[str], None] | None = None) -> None:
        """An event that was kept has no `deliver`. Its answer then comes with a later event's.

        If `deliver` fails, the chat is not taken to have been told anything.
        """
        user, namespace = event.user or self._default_user, event.namespace or None
        project = self._client.scope(user, event.project, namespace)
        own = self._client.scope(user, event.own_model or self._default_model, namespace)
        with self._chats.opened(event) as chat:
            _store(event, project, chat)
            if deliver:
                answer = _Answer(event, project, own, chat)
                is_heard = event.moment in PROGRAMS[event.program].takes_context_at
                deliver(event.output(answer.compose() if is_heard else ""))


def _store(event: Event, project: Scope, chat: Chat) -> None:
    origin: dict[str, Any] = {
        "id": event.id,
        "event_time": _EPOCH + timedelta(microseconds=event.microseconds),
        "agent": event.program,
    }
    if event.moment in ("start", "compaction"):
        if not (event.is_resumed and chat.known):  # a resumed chat still has its context
            chat.known, chat.failures, chat.owed_opening = [], [], event.moment
    elif use := event.tool:
        with suppress(AlreadyExists):
            project.log_tool_call(
                use.name,
                use.arguments,
                use.result,
                use.error,
                conversation_id=event.chat,
                duration_ms=use.duration_ms,
                metadata=marks_of(use) or None,
                trust="untrusted",
                **origin,
            )
    else:
        is_prompt = event.moment == "prompt"
        chat.owed_prompt = event.id if is_prompt and event.text else ""
        if event.text:
            role = "user" if is_prompt else "assistant"
            with suppress(AlreadyExists):
                project.add_message(event.chat, role, event.text, **origin)
            chat.note("message", event.id)


class _Answer:
    """Parts are added in order of importance, each in the room that the others have left."""

    def __init__(self, event: Event, project: Scope, own: Scope, chat: Chat) -> None:
        self._event, self._project, self._own, self._chat = event, project, own, chat
        self._parts: list[str] = []

    def compose(self) -> str:
        event, chat = self._event, self._chat
        if event.tool and (failure := marks_of(event.tool).get("failure")):
            self._add_fix(failure)
        if not event.in_subagent:  # whose context is not the chat's
            if chat.owed_opening:
                self._add_standing()
            if chat.owed_prompt and event.moment in ("prompt", "tool"):
                self._add_relevant()
            if chat.owed_opening:
                self._add_last_work()
        return "\n\n".join(self._parts)

    def _add_fix(self, failure: str) -> None:
        is_told = failure in self._chat.failures and not self._event.in_subagent
        if not is_told and (fix := earlier_fix(self._project, failure)):
            self._parts.append(fix)
            self._chat.failures += [] if self._event.in_subagent else [failure]

    def _add_standing(self) -> None:
        omitted = 0
        for heading, scope in ((_PROJECT, self._project), (_OWN, self._own)):
            found = self._add(heading, scope, 1500, kinds="memory", only_relevant=True)
            omitted += len(found.omitted_pinned_ids) if found else 0
        if omitted:
            self._parts.append(f"Pinned memories that did not fit here: {omitted}.")
        self._add("The user's preferences:", self._own, 300, kinds="memory", category="preference")

    def _add_relevant(self) -> None:
        prompt_id, self._chat.owed_prompt = self._chat.owed_prompt, ""
        prompts = [self._event.text]
        if self._event.id != prompt_id:
            prompts = [message.content for message in self._project.get_messages([prompt_id])]
        for prompt in prompts:
            if len(prompt) > _QUERY_CHARACTERS:  # the question is before or after what was pasted
                prompt = f"{prompt[: _QUERY_CHARACTERS // 2]} {prompt[-_QUERY_CHARACTERS // 2 :]}"
            asked: dict[str, Any] = {"query": prompt, "only_relevant": True}
            self._add(_PROJECT, self._project, 1000, kinds=["memory", "message"], **asked)
            # Not its messages, which are the user's chats about other things.
            self._add(_OWN, self._own, 400, kinds=["memory", "entry"], **asked)

    def _add_last_work(self) -> None:
        moment, self._chat.owed_opening = self._chat.owed_opening, ""
        chats = (conversation.id for conversation in self._project.conversations(page_size=2))
        last = next((id for id in chats if id != self._event.chat), None)
        heading = "Where the last work in this project stopped:"
        if moment == "compaction" and any(self._project.messages(self._event.chat, last=1)):
            last, heading = self._event.chat, "Where this chat was before it was compacted:"
        if last:
            asked = {"kinds": "message", "conversation_id": last, "limit": _LAST_MESSAGES}
            self._add(heading, self._project, 1200, **asked)

    def _add(self, heading: str, scope: Scope, tokens: int, **asked: Any) -> Context | None:
        room = MOST_BYTES - sum(len(part.encode()) + 2 for part in self._parts)
        while tokens >= _LEAST_TOKENS and room > 0:
            found = scope.context(max_tokens=tokens, known=self._chat.known, **asked)
            part = f"{heading}\n{found.text}"
            if (size := len(part.encode())) <= room:
                self._parts += [part] if found.text else []
                for item in found.items:
                    # A record that was cut for no query may yet be wanted for another part of it.
                    if "query" in asked or not item.shortened:
                        self._chat.note(item.kind, item.id, item.etag)
                return found
            tokens = min(tokens, found.token_count) * room * 9 // (size * 10)
        return None
