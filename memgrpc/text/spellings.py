"""The other ways in which a word or a number is written, so that each of them finds the rest."""

import re
from collections.abc import Iterator

import regex

from memgrpc.text.scanning import normalized

_RUNS = regex.compile(r"\d++|\D++")
_MOST_RUNS = 3  # as in "gpt4o"; a word of more is a random id, whose parts mean nothing
_ORDINAL_OR_DECADE = re.compile(r"\d++(?:st|nd|rd|th|s)", re.IGNORECASE)
_HASH = re.compile(r"(?:0x)?+((?=[a-f]*+[0-9])(?=[0-9]*+[a-f])[0-9a-f]{7,}+)")
_HASH_PREFIXES = (6, 7, 8, 12)  # the lengths that git, UUIDs and Docker shorten to
_MOST_VERSION_PARTS = 3
# Groups of three digits, or of two as in India; then any fraction. A point may group too.
_GROUPED = re.compile(
    r"(?<![\d.])(?<!\d,)(?!0)\d{1,3}+(?:"
    r"(?P<plain>(?:,\d\d(?=,)){0,4}+(?:[,'’_]\d{3}){1,9}+)(?P<fraction>\.\d++)?"
    r"|(?:\.\d{3}){1,9}+(?!\.\d))(?!\d)"
)
_NUMBER_SPACES = "\u00a0\u2009\u202f"
_SPACED = re.compile(rf"(?<!\d)\d{{1,3}}+(?:[{_NUMBER_SPACES}]\d{{3}}){{1,9}}+(?!\d)")
_NOT_DIGITS = re.compile(r"\D")
# The conjunctions, prepositions and articles that Hebrew and Arabic join to the next word.
_PROCLITICS = re.compile("ו?(?:כש|ש)?[בכלמ]?ה?|[وف]?(?:[بك]?ال|لل|[بل])?")
_LONGEST_PROCLITICS = 5
KOREAN_PARTICLES = frozenset(
    """이 가 은 는 을 를 의 에 도 만 과 와 로 으로 랑 이랑 하고 에서 에게 한테 께 부터 까지 보다
    처럼 마다 밖에 이나 에는 에도 에만 에서는 에서도 에게는 로는 으로는 과는 와는 만은 만을 들
    들이 들은 들을 들의 이다 이야 이에요 예요 입니다""".split()  # noqa: SIM905
)

# Colour and cursor codes, as they are or as source code and JSON escape them; and the characters
# that take no room. The soft hyphen and the joiner never part words, so `fold` drops those.
_HIDDEN = regex.compile(
    r"(?:\x1b|\\(?:u001[bB]|x1[bB]|033|e))(?:\[[0-9;:?]{0,64}+[A-Za-z]|\(B)"
    r"|[\p{Cf}--[\u00ad\u200d]]",
    regex.V1,
)


def hidden_spans(text: str) -> list[tuple[int, int]]:
    """Where the text holds what a reader would not see."""
    if text.isprintable() and "\\" not in text:
        return []
    return [found.span() for found in _HIDDEN.finditer(text)]


def visible(text: str) -> str:
    if text.isascii() and "\x1b" not in text and "\\" not in text:
        return text
    return _HIDDEN.sub("", text)


def letters_and_digits(word: str, start: int, end: int) -> list[tuple[int, int]]:
    """The parts of "16GB" or "gpt4", which are also written apart. "S3" and "3rd" have none."""
    runs = [run.span() for run in _RUNS.finditer(word, start, end)]
    if not 1 < len(runs) <= _MOST_RUNS or _ORDINAL_OR_DECADE.fullmatch(word, start, end):
        return []
    first = word[slice(*runs[0])]
    return runs if first.isdecimal() or len(normalized("NFC", first)) > 1 else []


def hash_prefixes(folded: str) -> list[str]:
    """The starts of a hexadecimal hash, which a longer and a shorter form of it have in common."""
    found = _HASH.fullmatch(folded)
    if not found:
        return []
    prefixes = [found[1][:length] for length in _HASH_PREFIXES] + [found[1]]
    return [prefix for prefix in dict.fromkeys(prefixes) if prefix != folded]


def version_prefixes(folded: str) -> list[str]:
    """The series that "3.5.6" belongs to: "3" and "3.5". A bare "3.5" may be just a number."""
    parts = folded.removeprefix("v").split(".", _MOST_VERSION_PARTS)
    if len(parts) < 3 and not folded.startswith("v"):
        return []
    return [".".join(parts[:count]) for count in range(1, len(parts))]


def grouped_numbers(chunk: str) -> Iterator[tuple[str, str, int, int, bool]]:
    """For each such as "17,412.50": its digits, its fraction, its span, and whether it is sure.

    "17.412" is not sure, since it is as likely to be a fraction.
    """
    for found in _GROUPED.finditer(chunk):
        fraction = found["fraction"] or ""
        digits = _NOT_DIGITS.sub("", found[0].removesuffix(fraction))
        yield digits, fraction, *found.span(), bool(found["plain"])


def spaced_numbers(text: str) -> list[str]:
    """The digits of numbers that are grouped by thin or no-break spaces, as in French."""
    if not any(map(text.__contains__, _NUMBER_SPACES)):
        return []
    return ["".join(number.split()) for number in _SPACED.findall(text)]


def without_proclitics(folded: str) -> list[str]:
    """What a Hebrew or Arabic word may be without them. Only a dictionary could tell which."""
    cuts = range(1, min(len(folded) - 2, _LONGEST_PROCLITICS) + 1)
    return [folded[cut:] for cut in cuts if _PROCLITICS.fullmatch(folded, 0, cut)]
