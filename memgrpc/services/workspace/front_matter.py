"""Reads the YAML or TOML block at the top of a note."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

import yaml

from memgrpc.yaml_limits import check_yaml

_CLOSERS = {"---": ("---", "..."), "+++": ("+++",)}
_LONGEST, _MOST_ALIASES = 16_000, 50
_MOST_DOTS = 200  # on a line of TOML, whose dotted keys are read in quadratic time
# This loader builds no objects and expands no aliases.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_JSON_SCALAR = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d{1,30})?|true|false|null", re.ASCII)
_FIELD_LINE = re.compile(r"^[\w-]++\s*+[:=]", re.MULTILINE)


@dataclass
class FrontMatter:
    line_count: int = 0
    is_broken: bool = False
    values: dict[str, Any] = field(default_factory=dict)
    warning: str = ""


def read_front_matter(lines: list[str]) -> FrontMatter:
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
    found.values = values
    return found


def typed(text: str) -> Any:
    """Only what would be written back the same, so that a title such as 1.10 keeps its zero."""
    if _JSON_SCALAR.fullmatch(text) and json.dumps(value := json.loads(text)) == text:
        return value
    return text


def _from_yaml(block: str) -> dict[str, Any]:
    def scalar(node: yaml.ScalarNode) -> Any:
        return node.value if node.style else typed(node.value)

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
