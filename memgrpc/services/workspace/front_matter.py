"""Reads the YAML or TOML block at the top of a note."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

import yaml

from memgrpc.errors import quoted
from memgrpc.text import dates
from memgrpc.text_files import cut
from memgrpc.yaml_limits import check_yaml

_CLOSERS = {"---": ("---", "..."), "+++": ("+++",)}
_DATE_KEYS = ("date", "published", "created", "updated")
_LONGEST, _METADATA_BYTES = 16_000, 4096
_MOST_TAGS, _MOST_ALIASES = 64, 50
_MOST_DOTS = 200  # on a line of TOML, whose dotted keys are read in quadratic time
# This loader builds no objects and expands no aliases.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_JSON_SCALAR = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d{1,30})?|true|false|null")
_FIELD_LINE = re.compile(r"^[\w-]++\s*+[:=]", re.MULTILINE)


@dataclass
class FrontMatter:
    line_count: int = 0
    is_broken: bool = False
    title: str = ""
    description: str = ""
    tags: list[str] = field(default_factory=list)
    time: int | None = None
    metadata_json: str = ""
    warning: str = ""


def read_front_matter(lines: list[str], zone: tzinfo) -> FrontMatter:
    start = next((at for at, line in enumerate(lines) if line.strip()), 0)
    fence = lines[start].rstrip()
    closers = _CLOSERS.get(fence, ())
    ends = (at for at in range(start + 1, len(lines)) if lines[at].rstrip() in closers)
    end = next(ends, 0) if closers else 0
    block = "\n".join(lines[start + 1 : end])
    if closers and not end and _FIELD_LINE.match("".join(lines[start + 1 : start + 2])):
        return FrontMatter(warning="its front matter is never closed, and was read as text")
    if not _FIELD_LINE.search(block):  # rules around prose are no front matter
        return FrontMatter()
    found = FrontMatter(end + 1)
    try:
        if len(block) > _LONGEST:
            raise ValueError(f"it is longer than {_LONGEST:,} characters")
        # To YAML these would be a comment.
        block = re.sub(r"(?mi)^(tags?: *)(#[^'\n]*)$", r"\1'\2'", block)
        values = _from_yaml(block) if fence == "---" else _from_toml(block)
        json.dumps(values, ensure_ascii=False, allow_nan=False).encode()
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" near line {start + 2 + mark.line}" if mark else ""
        cause = getattr(error, "problem", None) or error
        found.is_broken = True
        found.warning = f"its front matter is broken{where} ({cause}), and was read as text"
        return found
    _interpret(found, values, zone)
    return found


def _from_yaml(block: str) -> dict[str, Any]:
    def scalar(node: yaml.ScalarNode) -> Any:
        is_typed = not node.style and _JSON_SCALAR.fullmatch(node.value)
        # Only what would be written back the same, so that a title such as 1.10 keeps its zero.
        if is_typed and json.dumps(value := json.loads(node.value)) == node.value:
            return value
        return node.value

    check_yaml(block, _MOST_ALIASES)
    root = yaml.compose(block, _LOADER)
    if not isinstance(root, yaml.MappingNode):
        raise ValueError("it is not a list of names and values")
    values: dict[str, Any] = {}
    for key, node in root.value:
        if not isinstance(key, yaml.ScalarNode):
            continue
        if isinstance(node, yaml.SequenceNode):
            items = [scalar(item) for item in node.value[:100] if isinstance(item, yaml.ScalarNode)]
            values[key.value[:200]] = [i[:200] if isinstance(i, str) else i for i in items]
        elif isinstance(node, yaml.ScalarNode):
            values[key.value] = scalar(node)
    return values


def _from_toml(block: str) -> dict[str, Any]:
    if any(line.count(".") > _MOST_DOTS for line in block.split("\n")):
        raise ValueError(f"a line of it has more than {_MOST_DOTS} dots")
    plain = {
        key: value for key, value in tomllib.loads(block).items() if not isinstance(value, dict)
    }
    return dict(json.loads(json.dumps(plain, default=str)))


def _interpret(found: FrontMatter, values: dict[str, Any], zone: tzinfo) -> None:
    named = {key.strip().lower(): value for key, value in values.items() if value not in ("", None)}
    if not isinstance(title := named.get("title", ""), list):
        found.title = " ".join(str(title).split())
    about = (named.get(key) for key in ("description", "summary", "desc"))
    found.description = next((text.strip()[:1000] for text in about if isinstance(text, str)), "")
    tags = named.get("tags", named.get("tag", []))
    if not isinstance(tags, list):
        tags = re.split(r"[,;]" if re.search(r"[,;]", str(tags)) else r"\s", str(tags))
    cleaned = (cut(str(tag).strip().removeprefix("#"), 128) for tag in tags if tag is not None)
    found.tags = list(dict.fromkeys(filter(None, cleaned)))[:_MOST_TAGS]
    for key in (key for key in _DATE_KEYS if key in named and not isinstance(named[key], bool)):
        found.time = dates.stated_time(named[key], zone)
        if found.time is not None:
            break
        found.warning = f"its {key} {quoted(named[key])} is not one clear date; write YYYY-MM-DD"
    kept, room = {}, _METADATA_BYTES
    for key, value in values.items():
        if (size := len(json.dumps({key: value}))) <= room:
            kept[key], room = value, room - size
    found.metadata_json = json.dumps(kept, ensure_ascii=False) if kept else ""
