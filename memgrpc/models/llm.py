"""A chat model at an OpenAI-compatible endpoint, asked for JSON."""

import json
import re
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from memgrpc import pacing
from memgrpc.models.embedder import Checkpoint
from memgrpc.models.endpoint import Endpoint, HttpError
from memgrpc.models.files import ModelError, PromptTooLong, TextRefused
from memgrpc.models.prompt_cuts import LEAST_GROWTH, PADDING, may_be_cut
from memgrpc.models.token_counting import estimate
from memgrpc.settings import Settings
from memgrpc.surrogates import well_formed

T = TypeVar("T")

_ATTEMPTS, _FIRST_PAUSE, _LONGEST_PAUSE = 4, 0.25, 120
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL)
_OUTPUT_TOKENS = 2048
_DIALECT_SECONDS = 600  # after which the most exact request is tried again
_BAD_REQUEST = (400, 413, 422, 501)
_BAD_JSON = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_FILTERED = re.compile(r"content[_ ](filter|policy|management)", re.IGNORECASE)
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|too (long|large|many tokens)|token (count|limit)",
    re.IGNORECASE,
)


@dataclass
class Spent:
    llm_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class _Unanswered(ModelError):
    """The fault may lie with the prompt's data, or with the endpoint."""


class Llm:
    def __init__(self, settings: Settings, poster: Executor) -> None:
        self.settings = settings
        self._endpoint = Endpoint(
            "llm",
            settings,
            lambda path: path.removesuffix("/chat/completions") + "/chat/completions",
            poster,
        )
        # By model: which of _dialects last worked, and until when to begin with that one.
        self._dialects: dict[str, tuple[int, float]] = {}

    def ask(
        self,
        prompt: tuple[str, str],
        schema: dict[str, Any],
        read: Callable[[dict[str, Any]], T],
        checkpoint: Checkpoint,
        spent: Spent,
        model: str = "",
    ) -> T:
        """The prompt is the instructions and the data. `read` raises ValueError to try again.

        Raises PromptTooLong if the model cannot read it all, TextRefused if it answers about other
        data but not about this, and ModelError if the endpoint is at fault.
        """
        model = model or self.settings.llm_model
        with pacing.also_for(checkpoint):
            try:
                return self._insist(model, prompt, schema, read, spent)
            except _Unanswered as error:
                problem = str(error)
            try:
                answer = self._post(model, (prompt[0], "Hello."), {}, spent)
                _json_in(answer["choices"][0]["message"]["content"], schema)
            except (ModelError, *_BAD_JSON):
                raise ModelError(problem) from None
            raise TextRefused(f"{problem}, for this text only")

    def _insist(
        self,
        model: str,
        prompt: tuple[str, str],
        schema: dict[str, Any],
        read: Callable[[dict[str, Any]], T],
        spent: Spent,
    ) -> T:
        name, attempt, room = self._endpoint.name, 0, _OUTPUT_TOKENS
        last, until = self._dialects.get(model, (0, 0))
        dialect = first = last if time.monotonic() < until else 0
        while True:
            dialects, pause = _dialects(schema, room), _FIRST_PAUSE * 2**attempt
            kind: type[ModelError] = _Unanswered
            try:
                text, was_cut = self._answer(model, prompt, dialects[dialect], spent)
                if was_cut:
                    room, kind = 2 * room, PromptTooLong
                result = read(_json_in(text, schema))
                if dialect != first or not dialect:  # one refusal may be a passing fault
                    seconds = _DIALECT_SECONDS if dialect == last else 0
                    self._dialects[model] = dialect, time.monotonic() + seconds
                return result
            except HttpError as error:
                if error.status in _BAD_REQUEST:
                    if _FILTERED.search(error.complaint):
                        raise _Unanswered(f"{error} from its content filter") from None
                    if dialect + 1 < len(dialects) and error.status != 413:
                        dialect += 1
                        continue
                    if error.status == 413 or _TOO_LONG.search(error.complaint):
                        raise PromptTooLong(f"{error}: the prompt is too long") from None
                    raise _Unanswered(str(error)) from None
                if error.status < 500 and error.status not in (408, 409, 429):
                    raise
                failure, pause = str(error), max(pause, error.retry_after)
                kind = _Unanswered if error.status == 500 and not error.retry_after else ModelError
            except (TextRefused, _Unanswered):
                raise
            except ModelError as error:
                failure, kind = str(error), ModelError
            except _BAD_JSON:
                failure = f"{name} did not answer with the JSON that was asked for"
            attempt += 1
            if attempt == _ATTEMPTS or pause > _LONGEST_PAUSE:
                raise kind(f"{failure} (attempts: {attempt})")
            resume = time.monotonic() + pause
            while time.monotonic() < resume:
                pacing.checkpoint()
                time.sleep(0.02)

    def _answer(
        self, model: str, prompt: tuple[str, str], options: dict[str, Any], spent: Spent
    ) -> tuple[str, bool]:
        """The answer to the whole of the prompt, and whether it ran out of room."""
        name, answer = self._endpoint.name, self._post(model, prompt, options, spent)
        choice, tokens = answer["choices"][0], _tokens_read(answer)
        if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
            raise _Unanswered(f"{name} declined to answer")
        if may_be_cut("".join(prompt), tokens, answer.get("system_fingerprint") == "fp_ollama"):
            padded, grown = (prompt[0], prompt[1] + PADDING), 0
            brief = options | {"max_tokens": 1} if "max_tokens" in options else options
            try:
                grown = _tokens_read(self._post(model, padded, brief, spent))
            except HttpError as error:
                if error.status not in _BAD_REQUEST:
                    raise
            if grown < tokens + LEAST_GROWTH:
                raise PromptTooLong(f"{name} read only {tokens:,} tokens of the prompt")
        return choice["message"]["content"] or "", choice.get("finish_reason") == "length"

    def _post(
        self, model: str, prompt: tuple[str, str], options: dict[str, Any], spent: Spent
    ) -> Any:
        messages = [
            {"role": r, "content": c} for r, c in zip(("system", "user"), prompt, strict=True)
        ]
        spent.llm_calls += 1
        answer = json.loads(self._endpoint.post({"model": model, "messages": messages, **options}))
        spent.input_tokens += _tokens_read(answer) or estimate("".join(prompt))
        with suppress(*_BAD_JSON):
            written = (answer.get("usage") or {}).get("completion_tokens")
            spent.output_tokens += int(
                written or estimate(answer["choices"][0]["message"]["content"])
            )
        return answer


def strict_object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def _dialects(schema: dict[str, Any], room: int) -> list[dict[str, Any]]:
    """From the most exact request to one that any endpoint takes."""
    exact = {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": schema},
    }
    steady = {"temperature": 0.2, "max_tokens": room}  # which reasoning models refuse
    return [
        {"response_format": exact, **steady},
        {"response_format": exact},
        {"response_format": {"type": "json_object"}, **steady},
        {},
    ]


def _tokens_read(answer: Any) -> int:
    return int((answer.get("usage") or {}).get("prompt_tokens") or 0)


def _json_in(text: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The first whole object with one of the schema's keys, past any thinking, prose or fence."""
    decoder = json.JSONDecoder(strict=False)
    # Bare JSON is taken as it is, since a fact in it may quote a think tag.
    text = (
        text
        if text.lstrip().startswith("{") and text.rstrip().endswith("}")
        else _THOUGHTS.sub("", text)
    )
    for brace, _ in zip(re.finditer(r"\{", text), range(50), strict=False):
        try:
            value, _ = decoder.raw_decode(text, brace.start())
        except ValueError:
            continue
        if isinstance(value, dict) and value.keys() & schema["properties"].keys():
            return well_formed(value)
    raise ValueError("no JSON")
