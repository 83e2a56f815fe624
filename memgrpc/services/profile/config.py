"""The slots that a profile has, and how facts are admitted to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from memgrpc.api import METHODS, Proto
from memgrpc.engine import Call, Checks, Transaction, Writer
from memgrpc.errors import invalid, quoted
from memgrpc.memobase_config import PROFILE_KEYS, load_mapping
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.store.v1.format_pb2 import NamespaceConfig

DEFAULT_TOPICS = {
    "basic_info": "name age gender birth_date nationality ethnicity language_spoken",
    "contact_info": "email phone city country",
    "education": "school degree major",
    "demographics": "marital_status number_of_children household_income",
    "work": "company title working_industry previous_projects work_skills",
    "interest": "books movies music foods sports",
    "psychological": "personality values beliefs motivations goals",
    "life_event": "marriage relocation retirement",
}
_MOST_ITEMS = 500


class Slot(NamedTuple):
    topic: str
    sub_topic: str


DEFAULT_SLOTS = [Slot(t, s) for t, names in DEFAULT_TOPICS.items() for s in names.split()]


@dataclass
class SlotRules:
    description: str = ""
    update_description: str = ""
    validate_value: bool = False


@dataclass
class ProfileConfig:
    language: str = "en"
    strict: bool = False  # facts for slots that are not configured are dropped
    validate: bool = True  # a fact must be borne out by what the user said
    slots: dict[Slot, SlotRules] = field(default_factory=dict)
    topics: dict[str, str] = field(default_factory=dict)  # with their descriptions
    event_tags: dict[str, str] = field(default_factory=dict)
    event_theme: str = ""


def slot_name(text: str) -> str:
    return "_".join(text.lower().split())


def parse_config(field: str, given: Mapping[str, Any]) -> ProfileConfig:
    for key in given.keys() - {"language", *PROFILE_KEYS}:
        raise invalid(
            field, f"has the key {quoted(key)}; there are language, {', '.join(PROFILE_KEYS)}"
        )
    config = ProfileConfig(
        language=given.get("language", "en"),
        strict=_typed(field, given, "profile_strict_mode", bool, False),
        validate=_typed(field, given, "profile_validate_mode", bool, True),
        event_theme=_typed(field, given, "event_theme_requirement", str, ""),
    )
    if config.language not in ("en", "zh"):
        raise invalid("language", f"is {quoted(config.language)}; choose from en, zh")
    key = "overwrite_user_profiles"
    if not given.get(key):
        key = "additional_user_profiles"
        config.topics = dict.fromkeys(DEFAULT_TOPICS, "")
        config.slots = {slot: SlotRules() for slot in DEFAULT_SLOTS}
    for topic in _items(field, given, key, "topic"):
        name = slot_name(str(topic["topic"]))
        config.topics[name] = _typed(field, topic, "description", str, "")
        for own in _items(field, topic, "sub_topics", "name"):
            config.slots[Slot(name, slot_name(str(own["name"])))] = SlotRules(
                _typed(field, own, "description", str, ""),
                _typed(field, own, "update_description", str, ""),
                _typed(field, own, "validate_value", bool, False),
            )
    for tag in _items(field, given, "event_tags", "name"):
        config.event_tags[str(tag["name"])] = _typed(field, tag, "description", str, "")
    return config


def _typed(field: str, holder: Mapping[str, Any], key: str, kind: type, default: Any) -> Any:
    value = holder.get(key)
    if value is not None and not isinstance(value, kind):
        raise invalid(field, f"has {key} as {quoted(value)}; it must be a {kind.__name__}")
    return default if value is None else value


def _items(field: str, holder: Mapping[str, Any], key: str, name: str) -> list[dict[str, Any]]:
    """A list whose items are names, or mappings that have one."""
    items = [i if isinstance(i, dict) else {name: i} for i in _typed(field, holder, key, list, [])]
    for item in items:
        given = item.get(name)
        if not isinstance(given, str | int) or not 0 < len(str(given).strip().encode()) <= 128:
            raise invalid(
                field, f"needs a {name} of 1 to 128 bytes for each of {key}, not {quoted(item)}"
            )
    if len(items) > _MOST_ITEMS:
        raise invalid(field, f"has {len(items)} {key}; the limit is {_MOST_ITEMS}")
    return items


class Configs:
    """The server's configuration, under which each namespace may lay its own."""

    def __init__(self, checks: Checks, store: Store, writer: Writer) -> None:
        self._checks, self._store, self._writer = checks, store, writer
        self._own = {"language": checks.settings.language, **checks.settings.profile}
        # By namespace too, or the speed of a call would tell that another has the same text.
        self._parsed = lru_cache(64)(lambda namespace, text: self._parse(text))
        parse_config("profile", self._own)

    def of(self, namespace: str) -> ProfileConfig:
        return self._parsed(namespace, self.text(namespace))

    def text(self, namespace: str) -> str:
        with self._store.read(keys.SYSTEM) as system:
            stored = system.get(keys.PROFILE_CONFIGS + keys.digest(namespace))
        return NamespaceConfig.FromString(stored or b"").yaml

    def check(self, text: str) -> None:
        self._checks.text("yaml", text, "max_metadata_bytes")
        self._parse(text)

    def set(self, namespace: str, text: str, call: Call, request: Proto) -> None:
        self.check(text)
        stored = NamespaceConfig(namespace=namespace, yaml=text).SerializeToString()

        def plan(system: Transaction) -> Proto:
            system.put(keys.PROFILE_CONFIGS + keys.digest(namespace), stored if text else None)
            return METHODS[type(request)].response()

        self._writer.write_system(call, request, plan, namespace)

    def _parse(self, text: str) -> ProfileConfig:
        try:
            given = load_mapping(text)
        except ValueError as error:
            raise invalid("yaml", f"cannot be read: {error}") from None
        return parse_config("yaml", self._own | given)
