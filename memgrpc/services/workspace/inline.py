"""Finds the links, #tags and embedded images within a note's lines."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from urllib.parse import unquote

from memgrpc.services.workspace.file_names import notion_id
from memgrpc.store.v1.format_pb2 import StoredLink
from memgrpc.text.scanning import short_matches

MOST_FINDS = 10_000

_EMBEDDED = re.compile(
    r"data:[\w/+.;=-]{0,100};base64,[A-Za-z0-9+/=%]{64,}+(?:\n[A-Za-z0-9+/=]{60,}+)*+"
)
_DRAWING = re.compile(r"```compressed-json\n[A-Za-z0-9+/=\n]*+```")  # as Excalidraw saves one
# A tag ends at a space or at punctuation, of any script, other than _ - and /.
_TAG = r"[^\s!-,.:-@\[-^`{-~¡«»¿\u2010-\u206f\u3001-\u3003\u3008-\u3011！（），：；？]{1,128}+"
_MARKUP = re.compile(
    r"(?=[\\`<#\[\]%])(?:"
    # What holds neither links nor tags: an escape, code, and HTML.
    r"\\."
    r"|(?P<ticks>`++)(?:(?:[^`\n]|(?!(?P=ticks)(?!`))`++){1,900}+(?P=ticks))?"
    r"|<(?:!--|style|script)(?s:(?!-->|</style|</script).){0,900}+"
    r"|</?[a-zA-Z][^<>\n]{0,900}+>"
    r"|(?P<tagged>(?<!\S)#)?\[\[(?P<wiki>[^\[\]\n]{1,900}+)\]\]"
    rf"|(?<!\S)#(?P<tag>{_TAG})"
    r"|^\[(?!\^)[^\[\]\n]{1,200}+\]: {0,9}+(?P<defined><[^<>\n]{1,700}+>|\S{1,700}+)"
    r"|(?:\[(?P<label>[^\[\]\n]{0,200}+))?\]\((?!\[\[)"
    r"(?P<address><[^<>\n]{1,700}+>|(?:[^()\s]|\([^()\s]{0,100}+\)){1,700}+)"
    r"|%20(?P<relation>[0-9a-f]{32})\.md\)"  # in a property of Notion's, with no [label]
    r")",
    re.MULTILINE,
)
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]{0,30}+:|//")
_NOTION_SITE = re.compile(r"https://(?:www\.)?notion\.so/")


@dataclass
class Inline:
    links: list[StoredLink] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    is_cut: bool = False  # at MOST_FINDS


def without_embedded_files(text: str) -> str:
    """Every line keeps its number."""
    for pattern in (_EMBEDDED, _DRAWING):
        text = pattern.sub(lambda found: "\n" * found[0].count("\n"), text)
    return text


def read_inline(text: str, untagged: Container[int]) -> Inline:
    """The text has had its blocks of code blanked. In the lines `untagged`, from 0, # is no tag."""
    inline, line, counted = Inline(), 0, 0
    for found in short_matches(_MARKUP, text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        tag, link = found["tag"] or (found["tagged"] and found["wiki"]), _link(found)
        is_tag = tag and not tag.replace("-", "").replace("/", "").isdigit() and tag.strip("-/_")
        if (is_tag or link) and len(inline.links) + len(inline.tags) >= MOST_FINDS:
            inline.is_cut = True
            break
        if is_tag and line not in untagged:
            inline.tags.append(tag.rstrip("/"))
        if link:
            link.line = line + 1
            inline.links.append(link)
    return inline


def _link(found: re.Match[str]) -> StoredLink | None:
    if found["wiki"]:
        # Within a table, the bar is escaped.
        place, _, label = found["wiki"].replace("\\|", "|").partition("|")
        target, _, heading = place.partition("#")
        link = StoredLink(target=target.strip(), heading=heading.strip(), label=label.strip())
        link.is_wiki = True
    elif address := (found["address"] or found["defined"] or "").strip("<>"):
        place, _, heading = address.partition("#")
        target = unquote(place.partition("?")[0])
        if _SCHEME.match(address):
            target = notion_id(target) if _NOTION_SITE.match(address) else ""
        link = StoredLink(target=target, heading=unquote(heading), label=found["label"])
    elif found["relation"]:
        link = StoredLink(target=found["relation"])
    else:
        return None
    return link if link.target else None
