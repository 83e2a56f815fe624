"""Reads a tool's arguments as models really write them, and checks them."""

import ast
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError, create_model

from memgrpc.errors import InvalidArgument, quoted
from memgrpc.surrogates import well_formed

Json = dict[str, Any]
# What a model writes in an optional argument that it has no use for.
_BLANKS = ("", "null", "none", "nil", "undefined", "n/a", '""', "''")
_LONGEST_LITERAL = 200_000  # characters; Python's parser takes far more memory than JSON's


class Arguments:
    """Those of a function, but for its first."""

    def __init__(self, function: Callable[..., Any]) -> None:
        parameters = list(inspect.signature(function).parameters.values())[1:]
        fields: Json = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        self.names, self._tool = list(fields), function.__name__
        self._model = create_model(f"{self._tool}Arguments", **fields)
        self.schema: Json = self._model.model_json_schema()

    def read(self, given: Json) -> Json:
        # Dropped in silence, a misspelt argument would let the tool run with its default.
        for name in given:
            if name not in self.names and not is_blank(given[name]):
                takes = ", ".join(self.names) or "none"
                raise InvalidArgument(
                    f"{self._tool} has no argument {quoted(name)}. It takes: {takes}"
                )
        try:
            return dict(self._model.model_validate(self._meant(given, self.schema)))
        except ValidationError as error:
            # Without the values, since the message is logged.
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            raise InvalidArgument("; ".join(problems)) from None

    def _meant(self, value: Any, schema: Json) -> Any:
        """The value in the form that the schema asks for, where its meaning is plain."""
        forms = {
            form.get("type"): form for form in map(self._resolved, schema.get("anyOf", [schema]))
        }
        if isinstance(value, str) and forms.keys() & {"array", "object"}:
            spelt = _parsed(value)
            value = spelt if isinstance(spelt, list) or "string" not in forms else value
        if "array" in forms and not isinstance(value, list):
            if isinstance(value, str) and "string" in forms:
                return value
            value = listed(value) if isinstance(value, str) else [value]
        if isinstance(value, list) and "array" in forms:
            return [self._meant(item, forms["array"].get("items", {})) for item in value]
        if isinstance(value, dict) and (fields := forms.get("object", {}).get("properties")):
            required = forms["object"].get("required", ())
            return {
                name: self._meant(item, fields.get(name, {}))
                for name, item in value.items()
                if name in required or not is_blank(item)
            }
        if "string" in forms and type(value) in (int, float):
            return str(value)
        if isinstance(value, str) and "enum" in forms.get("string", {}):
            return value.strip().lower()
        return value

    def _resolved(self, schema: Json) -> Json:
        name = schema.get("$ref", "").rpartition("/")[2]
        return dict(self.schema["$defs"][name]) if name else schema


def is_blank(value: Any) -> bool:
    """An empty list is not: it is how tags are cleared."""
    if isinstance(value, list):
        return bool(value) and all(map(is_blank, value))
    return value is None or (isinstance(value, str) and value.strip().lower() in _BLANKS)


def _parsed(text: str) -> Any:
    """The list or object that the text spells in JSON or in Python, or else the text."""
    if text.lstrip().startswith(("[", "{", "(")):
        with suppress(ValueError, RecursionError):
            return well_formed(json.loads(text))
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if len(text) <= _LONGEST_LITERAL:
                return well_formed(json.loads(json.dumps(ast.literal_eval(text.strip()))))
    return text


def listed(text: str) -> list[str]:
    """The names in "a, b", with or without brackets and quotes."""
    text = text.strip()
    inside = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    return [name for part in inside.split(",") if (name := part.strip(" \t\n'\""))]
