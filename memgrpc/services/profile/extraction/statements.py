"""Finds the clauses in which a speaker plainly asserts something about themself."""

import re
from collections.abc import Iterator

import regex

from memgrpc.pacing import checkpoint
from memgrpc.text.scanning import pieces, short_matches

_I = re.IGNORECASE
_QUOTED = re.compile(
    r"```.*?(```|$)|“[^“”]{25,}+”|\"(?=[^\"]*?\b(?:i|my)\b)[^\"]*+\""
    r"|“(?=[^“”]*?\b(?:i|my)\b)[^“”]*+”|「(?=[^「」]*?我)[^「」]*+」",
    _I,
)
_EXPANSIONS = [
    (re.compile(pattern, _I), written)
    for pattern, written in [
        (r"[’‘]", "'"),
        (r"\*+|</?[a-z]\w*/?>|\x1b\[[\d;]*m|[\x00-\x08]", ""),  # markup
        (r"&nbsp;?", " "),
        (r"\bi[' ]?m\b", "I am"),
        (r"\b(i|we)'ve\b", r"\1 have"),
        (r"\b(i|we)'d\b", r"\1 would"),
        (r"\b(i|we)'ll\b", r"\1 will"),
        (r"\bwe're\b", "we are"),
        (r"\bname's\b", "name is"),
        (r"\b(i|we) have got\b", r"\1 have"),
        (r"\b(do|does|did|is|was|are|have|ca|wo|could|would)n'?t\b", r"\1 not"),
        (r"(?<! ) ++([,.!?])(?= |$)", r"\1"),
    ]
]
_SENTENCES = regex.compile(  # which lets other threads run while it scans
    r"(?<=[.!?])(?<!\bMr\.)(?<!\bDr\.)(?<!\bSt\.)(?<!\b[A-Z]\.)\s+|(?<=[。！？])|\n"
)
_CLAUSES = re.compile(
    r"[;，；]|\s[-–—]\s|,?\s\b(?:but|because|cause|so|though|although|since|while|as|and)\s(?=(?:now )?(?:i|we|my)\b)"
    r"|,\s(?=(?:i|we|my)\b)|,?\sbut\s",
    _I,
)
# "I live in Porto and work at a bank": the second verb has the first one's subject.
_SHARED_SUBJECT = re.compile(
    r"(?:,? and|,) (?=(?:also )?(?:am|live|work|love|like|enjoy|have|study|speak|play|teach|own) )",
    _I,
)
_QUESTION = re.compile(
    r"\b(?:(?:what|how|where|when|why|who|which)(?: \w+){0,3}? (?:do|are|is|did|have|about|would) "
    r"|(?:do|are|did|have|can|would|will|should|could|am) (?:you|u|i)\b|(?:and )?(?:you|yourself|u)\W*$)",
    _I,
)
# From one of these on, the rest of the sentence is not the speaker's own assertion.
_UNREAL = re.compile(
    r"\b(?:if|unless|whether|wish(?:ed)?|hope|hoping|dream(?:t|ed|ing)?|fantasy|suppose|imagine|pretend(?:ing)?|assume"
    r"|maybe|perhaps|someday|one day|doubt|role-?play|translate|rewrite|write|lied?|not (?:true|think|mean|like|that|saying|sure)"
    r"|never said|(?<!\bi )(?:say|says|said|told|tells|thinks?|thought|claims?|believes?|asked|wrote))\b"
    r"|如果|假如|要是|希望|但愿|假设|说",
    _I,
)
# From one of these on, the rest of the message is text that was pasted or is to be made up.
_MATERIAL = re.compile(
    r"\b(?:here(?:'s| is)|below is|this is|(?:i|we) (?:got|received)) (?:an?|the|this|my) (?:\w+ )?(?:e-?mail|message|text|letter|review|post|article|draft|transcript|story|essay)\b"
    r"|(?:^|[.!?]\s|\bplease |\byou )(?:fix|correct|summari[sz]e|translate|rewrite|rephrase|proofread|edit|improve|check|reply to|respond to|read|continue)\b(?:[^.!?\n]{0,60}:|[^.!?\n]{0,20}\b(?:this|these|following)\b)"
    r"|\b(?:let's (?:pretend|role-?play)|pretend (?:that|i|you|we)|in this (?:story|scenario|game)|forwarded message)\b|翻译|总结一下|改写",
    _I | re.MULTILINE,
)
_RETRACTED = re.compile(
    r"\b(?:just kidding|jk|i wish|in my dreams|not really|only joking)\W*$|\b(?:no wait|scratch that)\b",
    _I,
)
_NEGATED = re.compile(
    r"\b(?:not|never|no longer|no|cannot|hardly|nobody|nothing|neither|used to)\b|[不没]", _I
)
_WISHED = re.compile(r"\b(?:would|want|wanna|could|might|should)\b|想", _I)
_SELF = re.compile(r"\b(?:i|we|my|me)\b|我", _I)
_OTHERS = re.compile(
    r"\b(?:my|our|his|her|your|their) (?:\w+ )?(?:mom|mum|mother|dad|father|parents|sister|brother|wife|husband"
    r"|son|daughter|kids?|friend|boss|cousin|aunt|uncle|neighbou?r|colleague|partner|girlfriend|boyfriend|grand\w+)s?\b(?! and i\b)"
    r"|\b(?:he|she|they)\b|我的?(?:妈|爸|朋友|姐|妹|哥|弟|同事|老婆|老公)",
    _I,
)
_THIRD_PERSON = [
    (re.compile(pattern, _I), written)
    for pattern, written in [
        (r"\b(?:the )?user's\b", "my"),
        (r"\b(?:the )?user is\b", "I am"),
        (r"\b(?:the )?user has\b", "I have"),
        (r"\b(?:the )?user studies\b", "I study"),
        (r"\b(?:the )?user (\w+?)s\b", r"I \1"),
        (r"\b(?:the )?user\b", "I"),
        (r"\band (live|work|love|like|enjoy|speak|play|own)s\b", r"and \1"),
        ("用户", "我"),
    ]
]
_LONGEST_SENTENCE = 600  # also what bounds the cost of the patterns that see a sentence or less


def sentences(text: str) -> list[str]:
    found = (" ".join(piece.split()) for piece in _SENTENCES.split(text))
    return [sentence for sentence in found if 1 < len(sentence) <= _LONGEST_SENTENCE]


def in_first_person(summary: str) -> str:
    for pattern, written in _THIRD_PERSON:
        summary = pattern.sub(written, summary)
    return summary


def _expanded(text: str) -> str:
    for pattern, written in _EXPANSIONS:
        text = pattern.sub(written, text)
    return text


def assertions(text: str) -> Iterator[str]:
    """Clauses that mention the speaker, without questions, suppositions and reported speech."""
    text = "".join(map(_expanded, pieces(_QUOTED.sub(" ", text))))
    if material := next(short_matches(_MATERIAL, text), None):
        text = text[: material.start()]
    for sentence in sentences(text):
        checkpoint()
        if _RETRACTED.search(sentence):
            continue
        question = _QUESTION.search(sentence)
        is_asked = sentence.rstrip("!.").endswith(("?", "？", "吗"))
        if question and (is_asked or question.start() == 0):
            sentence = sentence[: question.start()]
        elif is_asked:
            sentence = sentence.rpartition(",")[0]  # "I live in Porto, any tips?"
        if unreal := _UNREAL.search(sentence):
            starts = [0, *(found.end() for found in _CLAUSES.finditer(sentence, 0, unreal.start()))]
            sentence = sentence[: starts[-1]]
        for clause in _CLAUSES.split(sentence):
            first, *rest = _SHARED_SUBJECT.split(clause.strip(" ,.!。！"))
            if _SELF.search(first):
                yield first
                if is_own_and_positive(first) and re.search(r"\bi\b|\bmy name\b", first, _I):
                    yield from (f"I {more}" for more in rest)


def is_own_and_positive(clause: str) -> bool:
    """Whether it says that something is so, and of nobody else."""
    subject = clause[: found.end() + 25] if (found := _SELF.search(clause)) else ""
    is_of_others = (other := _OTHERS.search(subject)) and found and other.start() <= found.start()
    return bool(found) and not (is_of_others or _NEGATED.search(clause) or _WISHED.search(clause))


def is_hedged(before: str) -> bool:
    """Whether the words before a statement, in its clause, take it back."""
    return bool(re.search(r"\b(?:not|never|nor|would|want|like|as though)\b", before, _I))
