"""Tells a turn that has no subject, such as a greeting or thanks, from one that has.

Such a turn is very like every stored greeting, so no measure of likeness can keep those out. The
words are English, but for the commonest courtesies of a few other languages.
"""

import re

from memgrpc.text.analyzer import FUNCTION_WORDS, fold

_LONGEST = 300  # characters
_COURTESIES = frozenset(
    fold("""hello hi hey hiya howdy yo sup greetings morning afternoon evening night goodnight bye
    goodbye later soon cya care welcome thanks thank thx ty cheers appreciate appreciated grateful
    sorry apologies oops pardon worries nevermind ok okay k kk alright right sure yes yeah yep yup
    no nope nah fine good great nice cool awesome perfect excellent wonderful lovely amazing
    brilliant fantastic sweet neat fair true exactly indeed agreed agree absolutely definitely
    totally understood noted gotcha got see sense interesting fascinating funny helpful glad happy
    pleasure wow oh ah aha hm uh um huh lol lmao omg congrats congratulations luck well going done
    wait hang hold brb help helps helped works worked you ya u
    insightful informative impressive certainly
    hola gracias adios vale buenos buenas dias noches muchas bonjour salut merci beaucoup oui
    hallo danke vielen dank tschuss guten morgen ja nein ciao grazie ola obrigado obrigada
    привет спасибо пока да нет хорошо 你好 谢谢 再见 好的 ありがとう こんにちは""").split()
)
_FILLER = FUNCTION_WORDS | frozenset(
    """t not don didn all much many lot lots really quite pretty too again now today tonight day
    weekend time next up out off back everything anything nothing something things thing one
    sounds sound looks seems makes make hope hoping talk talking chat chatting speak catch take
    meet hear know think guess mind never problem enough please will get go gotta need bit
    moment sec second minute asking explaining explanation info information answer point idea
    job work love like clear clears useful friend mate buddy man everyone yourself new far
    rest let anyway though through getting started starting busy enjoy enjoying enjoyed enjoyable
    conversation insights wondering curious yours sharing clarifying clarifies clearly discussing
    discussion understand understanding insight perspective summary overview tip thought actually
    probably always keep look looking forward afraid leave another usual way put""".split()  # noqa: SIM905
)
_WORD = re.compile(r"\w+")
_NOISE = re.compile(r"(?:h[aeo]){2,}h?|hm+|m+|o+h+|a+h+|aw+|u+m+|o+k+|y+a+y+|he+y+|hi+")
_WHATS_UP = re.compile(r"\bwhat(?:\W?s| is) (?:up|new)\b")
_ASKS_SOMETHING = re.compile(
    r"\b(?:which|who|when|where|why)\b"
    r"|\b(?:what|how|do|did|does|is|was|can)\b[^.!?,]{0,80}\b(?:i|my|we|our|me)\b"
)
_CLAUSE_END = re.compile(r"(?<=[.!?,;…])(?=\s)|(?<=[。！？，])")


def is_small_talk(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    folded = _WHATS_UP.sub("sup", fold(text))
    words = _WORD.findall(folded)
    plain = [word for word in words if word not in _COURTESIES and not _NOISE.fullmatch(word)]
    if not _FILLER.issuperset(plain) or _ASKS_SOMETHING.search(folded):
        return False
    return not words or len(plain) < len(words)  # a bare "and then?" asks about what came before


def without_small_talk(text: str) -> str:
    """What is left once it is taken from both ends, as from "Thanks! When is the ferry?"."""
    if is_small_talk(text):
        return ""
    clauses = _CLAUSE_END.split(text)
    start, end = 0, len(clauses)
    while start < end and is_small_talk(clauses[start]):
        start += 1
    while start < end and is_small_talk(clauses[end - 1]):
        end -= 1
    return "".join(clauses[start:end]).strip()
