"""A chat model at an OpenAI-compatible endpoint, asked for JSON."""

import json
import re
import time
from collections.abc import Callable
from concurrent.futures import Executor, wait
from dataclasses import dataclass
from typing import Any, TypeVar

from memgrpc.models.embedder import Checkpoint
from memgrpc.models.endpoint import Endpoint, HttpError
from memgrpc.models.files import ModelError
from memgrpc.models.token_counting import estimate
from memgrpc.settings import Settings

T = TypeVar("T")

_ATTEMPTS, _FIRST_PAUSE, _LONGEST_PAUSE = 4, 0.25, 120
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL)
_OUTPUT_TOKENS = 2048


@dataclass
class Spent:
    llm_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Llm:
    def __init__(self, settings: Settings, poster: Executor) -> None:
        self.settings, self._poster = settings, poster
        self._endpoint = Endpoint(
            "llm",
            settings.llm_url,
            settings.llm_api_key,
            lambda path: path.removesuffix("/chat/completions") + "/chat/completions",
        )
        self._dialect = 0  # the first of _dialects that the endpoint has been found to take

    def ask(
        self,
        prompt: tuple[str, str],
        schema: dict[str, Any],
        read: Callable[[dict[str, Any]], T],
        checkpoint: Checkpoint,
        spent: Spent,
        model: str = "",
    ) -> T:
        """The prompt is the instructions and the data. `read` raises ValueError to try again."""
        messages = [
            {"role": r, "content": c} for r, c in zip(("system", "user"), prompt, strict=True)
        ]
        base = {"model": model or self.settings.llm_model, "messages": messages}
        attempt, dialect, room = 0, self._dialect, _OUTPUT_TOKENS
        while True:
            dialects, pause = _dialects(schema, room), _FIRST_PAUSE * 2**attempt
            spent.llm_calls += 1
            try:
                reply = self._post(base | dialects[dialect], checkpoint)
                text, was_cut = _content(reply, prompt, spent)
                room *= 1 + was_cut
                result = read(_json_in(text, schema))
                self._dialect = dialect
                return result
            except HttpError as error:
                if error.status in (400, 422, 501) and dialect + 1 < len(dialects):
                    dialect += 1
                    continue
                if error.status < 500 and error.status not in (408, 409, 429):
                    raise
                failure, pause = str(error), max(pause, error.retry_after)
            except ModelError as error:
                failure = str(error)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                failure = f"{self._endpoint.name} did not answer with the JSON that was asked for"
            attempt += 1
            if attempt == _ATTEMPTS or pause > _LONGEST_PAUSE:
                raise ModelError(f"{failure} (attempts: {attempt})")
            resume = time.monotonic() + pause
            while time.monotonic() < resume:
                checkpoint()
                time.sleep(0.02)

    def _post(self, body: dict[str, Any], checkpoint: Checkpoint) -> bytes:
        """On a thread of its own, so that a stopping server need not wait for the answer."""
        done = self._poster.submit(self._endpoint.post, body, self.settings.llm_timeout)
        while not wait([done], 0.1).done:
            checkpoint()
        return done.result()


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


def _content(reply: bytes, prompt: tuple[str, str], spent: Spent) -> tuple[str, bool]:
    answer = json.loads(reply)
    choice, usage = answer["choices"][0], answer.get("usage") or {}
    text = choice["message"]["content"] or ""
    spent.input_tokens += int(usage.get("prompt_tokens") or estimate("".join(prompt)))
    spent.output_tokens += int(usage.get("completion_tokens") or estimate(text))
    return text, choice.get("finish_reason") == "length"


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
            # Half a surrogate pair cannot be stored.
            return dict(json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace")))
    raise ValueError("no JSON")
