"""Finds the clauses in which a speaker plainly asserts something about themself."""

import re
from collections.abc import Iterator

import regex

from memgrpc.pacing import checkpoint
from memgrpc.services.profile.extraction import references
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
        (r"\bcan'?t\b", "cannot"),
        (r"\bwon't\b", "will not"),
        (r"\b(do|does|did|is|was|are|has|have|could|would)n'?t\b", r"\1 not"),
        (r"\bi do not think i (?=like|love|enjoy)", "I do not "),
        (
            r"(?<!sorry)(?<!oops)(?<!\bno)(?<!wait)(?<!actually),(?= (?:(?:sorry|oops),? )?i meant? [\w' -]{1,30}(?:[.!]|$))",
            ".",
        ),
        (r"(?<! ) ++([,.!?])(?= |$)", r"\1"),
    ]
]
_SENTENCES = regex.compile(  # which lets other threads run while it scans
    r"(?<=[.!?])(?<!\bMr\.)(?<!\bDr\.)(?<!\bSt\.)(?<!\b[A-Z]\.)\s+|(?<=[。！？])|\n"
)
_CLAUSES = regex.compile(
    r"[;，；—]|\s[-–]\s|,?\s\b(?:but|because|cause|so|though|although|since|while|as|(?<!(?:^|, )my \w{1,12} )and)\s(?=(?:now |lately,? |then )?(?:i|we|my)\b)"
    r"|,\s(?=(?:i|we|my)\b)|,?\sbut\s",
    regex.IGNORECASE,
)
# "I live in Porto and work at a bank": the second verb has the first one's subject.
_SHARED_SUBJECT = re.compile(
    r"(?:,? and|,(?! like)) (?=(?:also |really |absolutely )?(?:am|live|work|loved?|liked?|enjoy(?:ed)?|have|study|speak|play|teach|own|moved|joined|started|no longer|studied|attend|got|currently) )",
    _I,
)
_QUESTION = re.compile(
    r"\b(?:(?:what|how|where|when|why|who|which)(?: \w+){0,3}? (?:do|are|is|did|have|about|would) "
    r"|(?:do|are|did|have|can|would|will|should|could|am) (?:you|u|i)\b|(?:and )?(?:you|yourself|u)\W*$)",
    _I,
)
# From one of these on, the rest of the sentence is not the speaker's own assertion.
_UNREAL = re.compile(
    r"\b(?:(?<!sorry )if(?! i am (?:being )?honest)|unless|whether|wish(?:ed)?|hope|hoping|dream(?:t|ed|ing)?|(?<=my )fantasy|(?<=a )fantasy(?= world| where)|suppose|pretend(?:ing)?|assume"
    r"|imagin(?:e|ing)(?!(?-i: [A-Z][a-z]))|maybe|perhaps|someday|one day|doubt|role-?play|translate|rewrite|(?<!\bi )(?<!like to )(?<!love to )write"
    r"|lied?|not (?:true|think|mean|saying|sure|(?:like|that)(?= i\b| we\b| my\b))|never said"
    r"|(?<!\bi )(?<!\bi used to )(?<!\bmakes me )(?<!\bi have to )(?<!\bi must )(?<!\bi would )(?:say|says|said|told|tells|thinks?|thought|claims?|believes?(?! it or not)|asked|wrote))\b"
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
# But these govern only their own clause: "I wish I had a dog, but I live in a flat".
_BRIEFLY = re.compile(r"wish(?:ed)?|hope|hoping|doubt|someday|one day|not (?:think|sure)", _I)
_RESUMED = re.compile(r" (?:but|because|since) (?=(?:i|my) )", _I)
_LEAD_IN = re.compile(
    r"(?:(?:oh|well|and|but|so|you know|anyway),? ){0,3}(?:speaking|talking) (?:of|about) [^,]{1,80}, ",
    _I,
)
# People leave themselves out: "Just moved to Porto".
_NO_SUBJECT = re.compile(
    r"(?:just|recently|finally) (?:got|moved|graduated|started|quit|retired)\b|ended up working\b|love (?!is|you|ya|u|to|for|and|from|at|of|in|can|will|has|\w+s (?:you|us|me|all)\b)(?=\w+ing\b|\w+s\b)"
    r"|(?P<be>currently (?:working|living|studying)\b|been (?:married|single|divorced)\b)",
    _I,
)
_AFTER_QUESTION = re.compile(r"(?:,| because) (?=(?:i|my) )", _I)
_NEGATED = re.compile(
    r"\b(?:not|never|no longer|no|cannot|hardly|nobody|nothing|neither|used to)\b|[不没]", _I
)
_WISHED = re.compile(r"\b(?:would|want|wanna|could|might|should)\b|想", _I)
_SELF = re.compile(r"\b(?:i|we|my|me)\b|我", _I)
_SELF_UNSAID = re.compile(r"\bhere in\b|^(?:being|favou?rite)\b", _I)
_OTHERS = re.compile(
    r"\b(?:my|our|his|her|your|their) (?:\w+ )?(?:mom|mum|mother|dad|father|parents|sister|brother|wife|husband"
    r"|son|daughter|kids?|friend|boss|cousin|aunt|uncle|neighbou?r|colleague|partner|girlfriend|boyfriend|grand\w+)s?\b(?! and i\b)"
    r"|\b(?:he|she|they)\b|我的?(?:妈|爸|朋友|姐|妹|哥|弟|同事|老婆|老公)",
    _I,
)
_HEDGE = re.compile(r"\b(?:not|never|nor|would|want|like|as though|forget|used to|thought)\b", _I)
_UNGROUNDED = re.compile(
    r"\b(?:no longer|used to|any ?more|quit|left|lost|miss|old|former|previous|ex|split up|broken? up|divorced?"
    r"|died|passed away|fired|laid off|dropped out|sold|looking for|apply(?:ing)?|applied)\b(?<!year old)(?<!year-old)",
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
_LONGEST_APOLOGY = 8  # characters before a "just kidding" that is about the sentence before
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


def own_sentences(text: str) -> Iterator[str]:
    """With contractions written out, and without what is quoted, pasted or said in jest."""
    text = "".join(map(_expanded, pieces(_QUOTED.sub(" ", text))))
    if material := next(short_matches(_MATERIAL, text), None):
        text = text[: material.start()]
    for sentence in sentences(text):
        checkpoint()
        if (jest := _RETRACTED.search(sentence)) and jest.start() > _LONGEST_APOLOGY:
            continue
        yield sentence[lead.end() :] if (lead := _LEAD_IN.match(sentence)) else sentence


def clauses(sentence: str, before: str = "") -> Iterator[str]:
    """Without questions, suppositions and reported speech."""
    return references.resolved(_split(_asserted(sentence)), before)


def assertions(text: str) -> Iterator[str]:
    """The clauses that mention the speaker."""
    return (c for sentence in own_sentences(text) for c in clauses(sentence) if _SELF.search(c))


def _asserted(sentence: str) -> str:
    if _RETRACTED.search(sentence):
        return ""
    question = _QUESTION.search(sentence)
    is_asked = sentence.rstrip("!.").endswith(("?", "？", "吗"))
    if question and question.start() == 0 and not is_asked and not _UNREAL.search(sentence):
        sentence = "".join(_AFTER_QUESTION.split(sentence, 1)[1:])  # "Can you help, I am a nurse"
    elif question and (is_asked or question.start() == 0):
        sentence = sentence[: question.start()]
    elif is_asked:
        sentence = sentence.rpartition(",")[0]  # "I live in Porto, any tips?"
    if unreal := _UNREAL.search(sentence):
        starts = [0, *(found.end() for found in _CLAUSES.finditer(sentence, 0, unreal.start()))]
        rest = _RESUMED.search(sentence, unreal.end()) if _BRIEFLY.fullmatch(unreal[0]) else None
        sentence = sentence[: starts[-1]] + (_asserted(sentence[rest.end() :]) if rest else "")
    return sentence


def _split(sentence: str) -> Iterator[str]:
    for clause in _CLAUSES.split(sentence):
        first, *rest = _SHARED_SUBJECT.split(clause.strip(" ,.!。！"))
        if first := _with_subject(first) or first:
            yield first
        if rest and is_own_and_positive(first) and re.search(r"\bi\b|\bmy name\b", first, _I):
            yield from (_with_subject(more) or f"I {more}" for more in rest)


def _with_subject(clause: str) -> str:
    bare = _NO_SUBJECT.match(clause)
    return (
        f"I {'am ' if bare['be'] else ''}{clause}".replace("am been", "have been") if bare else ""
    )


def is_own_and_positive(clause: str) -> bool:
    """Whether it says that something is so, and of nobody else."""
    subject = clause[: found.end() + 25] if (found := _SELF.search(clause)) else ""
    is_of_others = (other := _OTHERS.search(subject)) and found and other.start() <= found.start()
    return bool(found) and not (is_of_others or _NEGATED.search(clause) or _WISHED.search(clause))


def may_be_own(clause: str) -> bool:
    return bool(_SELF.search(clause) or _SELF_UNSAID.search(clause))


def can_imply(clause: str) -> bool:
    """Whether what it takes for granted, as "my shift at the bank" does, is the speaker's and so."""
    return not _UNGROUNDED.search(clause)


def is_hedged(before: str) -> bool:
    """Whether the words before a statement, in its clause, take it back."""
    return bool(_HEDGE.search(before))
