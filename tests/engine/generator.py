"""Makes requests of any type from its descriptor.

A value is of one of three sorts: seen in an earlier reply, so that it names something real; usual
for a field of that name; or awkward. Few are awkward, so that most requests get past validation.
"""

import json
import math
import re
from collections import defaultdict, deque

from google.protobuf.descriptor import FieldDescriptor as Field

from memgrpc.descriptors import is_repeated

DIMENSION = 384
SENTENCES = [
    "I live in Porto",
    "I moved to Faro last March",
    "I love green tea",
    "Where did Ana live before 2021?",
    "what did Bo say yesterday about tea",
    "get_user failed in src/app.py",
    "周六去图书馆还书",
    "Crème brûlée в субботу",
    "the",
]
JSON_VALUES = ["1", "2.5", '"tea"', '"2020-01-02"', "[1, 2]", '{"n": 1}', '{"n": {"m": [null]}}']

# Usual values, by a pattern of the field's name. The first that matches is used.
USUAL = {
    "namespace": ["", "default"],
    "user_id": ["ana"] * 5 + ["bo"],
    "model_id": ["m"],
    "workspaces?": ["pushed", "notes"],
    "conversation_ids?": ["chat", "other"],
    "request_id": [f"request-{n}" for n in range(500)],
    "(metadata|data)_json": ['{"n": 1}', '{"n": "tea", "m": {"n": 2.5}}', "{}"],
    "in_json": ["[1]", '["tea", null, {}]', "[]"],
    ".*_json": JSON_VALUES,
    "content|text|summary|error|related_to": SENTENCES,
    "roles?": ["user", "assistant"],
    "speakers?": ["Ana", "Bo"],
    "type": ["", "chat", "summary", "doc"],
    "keys?": ["n", "m.n", "city"],
    "(deleted_)?paths?": ["tea.md", "trips/plan.md", "plan"],
    "collection": ["", "all", "posts"],
    "time_zone": ["UTC", "Pacific/Auckland", "-05:00"],
    "template": ["{profile_section}\n{event_section}"],
    "yaml": ["language: en", "event_tags: [mood]", ""],
    "etag|page_token|supersedes|id": [""],
    ".*": ["tea", "home", "basic_info"],
}
# Fields that most requests need, and so nearly always get.
NEEDED = re.compile(
    "scope|user_id|model_id|workspace|name|query|text|writes?|memory|messages?|role|content|blob"
    "|entry|topic|sub_topic|event|tool_call|tool_name|update_mask|files|path|level|records|key"
    "|(conversation|memory|blob|job|entry|event|token|item)_id|memory_ids"
)
# A field that names a place on disk only ever gets one inside the test's own folder.
PLACE = re.compile(".*(folder|directory|destination|target)")

AWKWARD_TEXT = [
    *("", " ", "\n", "\0", "a\0b", "*", "..", "a/../b", "%s {0} {x} {", "\\", "'\"", "</memory>"),
    *("\ufeff", "\u202e", "\u0301", "\u00ad", "İß\ufdfa", "👩‍👩‍👧", "\U0010ffff", "٣", "²", "-1"),
    *("é" * 64, "x" * 129, "tea " * 400, "a." * 200, "9" * 5000, "31 February 0000", "in 9999"),
    *("99999999999 days ago", "next year", "---\ntags: [open\n---\n#", "a: &a [*a]", "a: 1", "- 1"),
]
AWKWARD_JSON = [
    *(
        "null",
        "true",
        "-0.0",
        "1e308",
        "1e999",
        "NaN",
        "[]",
        "{",
        '""',
        '"\\ud800"',
        "1" + "0" * 400,
    ),
    *('"0001-01-01T00:00+23:59"', '"9999-12-31T23:59-23:59"', "[" * 32 + "]" * 32, "[" * 5000),
    *(f'{{"n": {value}}}' for value in ("null", "true", "1e308", "1" + "0" * 400, "[[], {}]")),
    *('{"": {"": 1}}', '{"n": 1, "n": 2}', '{"m.n": 1, "m": 2}', '{"n": "0001-01-01T00:00+01:00"}'),
]
AWKWARD_NUMBERS = [0.0, -0.0, -1.0, 1e-45, 1e6, 3e38, math.inf, -math.inf, math.nan]
FIRST_SECOND, LAST_SECOND = -62_135_510_400, 253_402_214_399  # of the times that are taken
AWKWARD_SECONDS = [0, -1, FIRST_SECOND, LAST_SECOND] * 3 + [LAST_SECOND + 1, -(2**63), 2**63 - 1]
INTEGER_BITS = {
    Field.CPPTYPE_INT32: 31,
    Field.CPPTYPE_UINT32: 32,
    Field.CPPTYPE_INT64: 63,
    Field.CPPTYPE_UINT64: 64,
}


class Generator:
    def __init__(self, rng, folder):
        self.rng, self._folder = rng, folder
        self._seen = defaultdict(lambda: deque(maxlen=4))

    def learn(self, reply):
        """Keeps the messages within a reply, and their text by a name such as memory_id."""
        name = reply.DESCRIPTOR.name.removeprefix("SetAside")
        owner = re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()
        self._seen[reply.DESCRIPTOR].append(reply)
        for field, value in reply.ListFields():
            if field.type == Field.TYPE_STRING and not is_repeated(field):
                self._seen[f"{owner}_{field.name}"].append(value)
            elif field.message_type and not _is_map(field):
                for item in value if is_repeated(field) else [value]:
                    self.learn(item)

    def request(self, request_type):
        self._density = self.rng.choice([0.05, 0.15, 0.4])
        self._awkwardness = self.rng.choice([0, 0.05, 0.2])
        self._updates = request_type.__name__.startswith("Update")
        request = request_type()
        self._fill(request)
        if "update_mask" in request.DESCRIPTOR.fields_by_name:
            self._choose_mask(request)
        return request

    def _chance(self, probability):
        return self.rng.random() < probability

    def _fill(self, message):
        message.SetInParent()
        descriptor = message.DESCRIPTOR
        if descriptor.name == "Timestamp":
            usual = 1_577_836_800 + self.rng.randrange(4) * 40_000_000
            awkward = self._chance(3 * self._awkwardness)
            message.seconds = self.rng.choice(AWKWARD_SECONDS) if awkward else usual
            message.nanos = self.rng.choice([0, 1, 999_999_999, -1]) if awkward else 0
            return
        # A record that the server gave out, with a few changes. Scopes are best left usual.
        is_copy = descriptor.name != "Scope" and self._seen[descriptor] and self._chance(0.3)
        if is_copy:
            message.CopyFrom(self.rng.choice(self._seen[descriptor]))
        for field in descriptor.fields:
            needed = NEEDED.fullmatch(field.name) or (field.name == "id" and self._updates)
            if self._chance(self._awkwardness if is_copy else 0.97 if needed else self._density):
                self._set(message, field)

    def _set(self, message, field):
        message.ClearField(field.name)
        target = getattr(message, field.name)
        count = self.rng.choice([0, 20] if self._chance(self._awkwardness) else [1, 1, 2, 3])
        if _is_map(field):
            key, value = field.message_type.fields
            for _ in range(count):
                target[self._scalar(key)] = self._scalar(value)
        elif field.message_type:
            for item in [target.add() for _ in range(count)] if is_repeated(field) else [target]:
                self._fill(item)
        elif is_repeated(field) and field.type == Field.TYPE_FLOAT:
            target.extend(self._vector())
        elif is_repeated(field):
            target.extend([self._scalar(field) for _ in range(count)])
        else:
            setattr(message, field.name, self._scalar(field))

    def _scalar(self, field):
        rng, awkward = self.rng, self._chance(self._awkwardness)
        if field.type == Field.TYPE_STRING:
            return self._text(field, awkward)
        if field.type == Field.TYPE_BYTES:
            text = self._text(field, awkward).encode(rng.choice(["utf-8", "utf-16"]))
            return rng.randbytes(rng.randrange(40)) if self._chance(self._awkwardness) else text
        if field.type == Field.TYPE_BOOL:
            return self._chance(0.7)
        if field.enum_type:
            numbers = [value.number for value in field.enum_type.values]
            return rng.choice([0, -1, 99] if awkward else numbers[1:])
        if bits := INTEGER_BITS.get(field.cpp_type):
            lowest = -(2**bits) if bits % 2 else 0
            edges = [0, max(-1, lowest), 1000, 10**6, lowest, 2**bits - 1]
            return rng.choice(edges if awkward else [1, 2, 5, 10])
        return rng.choice(AWKWARD_NUMBERS if awkward else [0.1, 0.5, 1.0])

    def _text(self, field, awkward):
        rng, name, owner = self.rng, field.name, field.containing_type.name
        if PLACE.fullmatch(name):
            return f"{self._folder}/{rng.choice(['notes', 'notes', 'notes/tea.md', 'new', 'a'])}"
        if awkward and name.endswith("_json"):
            return rng.choice([*AWKWARD_JSON, json.dumps({"n": rng.choice(AWKWARD_TEXT)})])
        if awkward:
            return rng.choice(AWKWARD_TEXT)
        if (owner, name) == ("WorkspaceId", "name"):
            name = "workspace"
        name = "memory_id" if name in ("memory_ids", "keep") else name
        seen = self._seen[f"{owner.lower()}_id" if name == "id" else name]
        if seen and self._chance(0.9):
            return rng.choice(seen)
        return rng.choice(next(v for pattern, v in USUAL.items() if re.fullmatch(pattern, name)))

    def _vector(self):
        vector = [self.rng.uniform(-1, 1) for _ in range(DIMENSION)]
        if self._chance(3 * self._awkwardness):
            return [self.rng.choice(AWKWARD_NUMBERS)] * self.rng.choice([1, DIMENSION, DIMENSION])
        return vector

    def _choose_mask(self, request):
        """Mostly names fields that the record has set."""
        record = next(
            getattr(request, field.name)
            for field in request.DESCRIPTOR.fields
            if field.message_type and field.name not in ("scope", "update_mask")
        )
        given = [field.name for field, _ in record.ListFields() if field.name != "id"]
        if not given or self._chance(0.3):
            given = [field.name for field in record.DESCRIPTOR.fields]
        if not self._chance(self._awkwardness):
            request.update_mask.paths[:] = self.rng.choices(given, k=self.rng.randint(1, 2))


def _is_map(field):
    return field.message_type and field.message_type.GetOptions().map_entry
