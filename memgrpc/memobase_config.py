"""Reads a Memobase config.yaml as settings."""

import logging
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import yaml

from memgrpc.errors import InvalidArgument
from memgrpc.yaml_limits import check_yaml

log = logging.getLogger(__name__)

# The keys that describe the profile. They go, as they are, into the `profile` setting.
PROFILE_KEYS = (
    "profile_strict_mode",
    "profile_validate_mode",
    "additional_user_profiles",
    "overwrite_user_profiles",
    "event_tags",
    "event_theme_requirement",
)
_SETTINGS = {
    "persistent_chat_blobs": "persistent_chat_blobs",
    "buffer_flush_interval": "flush_idle_seconds",
    "max_chat_blob_buffer_token_size": "flush_tokens",
    "max_chat_blob_buffer_process_token_size": "flush_chunk_tokens",
    "max_profile_subtopics": "max_sub_topics",
    "max_pre_profile_token_size": "max_slot_tokens",
    "use_timezone": "time_zone",
    "language": "language",
    "llm_base_url": "llm_url",
    "llm_api_key": "llm_api_key",
    "llm_openai_default_header": "llm_headers",
    "best_llm_model": "llm_model",
    "summary_llm_model": "llm_summary_model",
}


_LONGEST_INTEGER = 100  # characters


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def integer(self, node: yaml.ScalarNode) -> Any:
        """A longer one stays text: YAML's base 60, as in 1:30:00, is read in quadratic time."""
        is_long = len(node.value) > _LONGEST_INTEGER
        return self.construct_scalar(node) if is_long else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.integer)


def load_mapping(text: str) -> dict[str, Any]:
    """Raises ValueError."""
    try:
        check_yaml(text, most_aliases=0)
        found = yaml.load(text, _Loader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(" ".join(str(error).split())[:300]) from None
    except (LookupError, AttributeError, TypeError, OverflowError):  # as for `!!bool perhaps`
        raise ValueError("it has a value that does not fit its type") from None
    if not isinstance(found, dict):
        raise ValueError("it is not a list of names and values")
    return {str(key): value for key, value in found.items() if value is not None}


def settings_in(path: Path, text: str) -> dict[str, Any]:
    try:
        given = load_mapping(text)
    except ValueError as error:
        raise InvalidArgument(f"{path} is not valid YAML: {error}") from None
    for key in [key for key in given if key.startswith("lm_")]:  # as Memobase's docs spell them
        given.setdefault(f"l{key}", given.pop(key))
    values = {ours: given.pop(theirs) for theirs, ours in _SETTINGS.items() if theirs in given}
    values["profile"] = {key: given.pop(key) for key in PROFILE_KEYS if key in given}
    if values.get("llm_api_key"):
        values.setdefault("llm_url", "https://api.openai.com/v1")
    if values.get("llm_url") and isinstance(given.get("llm_openai_default_query"), dict):
        values["llm_url"] += f"?{urlencode(given.pop('llm_openai_default_query'))}"
    if given.get("llm_style") == "openai":
        del given["llm_style"]
    if embedding := [key for key in given if "embedding" in key]:
        log.warning(
            "%s: the store keeps its own embedder, so these are ignored: %s",
            path,
            ", ".join(embedding),
        )
    if others := [key for key in given if key not in embedding]:
        log.warning("%s: these have no meaning here, and are ignored: %s", path, ", ".join(others))
    return values
