"""Takes secrets, and text marked <private>, out of text that is about to be stored.

A coding agent's hook runs this on every prompt. So a pattern is compiled, and `re` imported, only
once the text is seen to hold a word that the pattern needs. Every pattern takes linear time.
"""

TYPE_CHECKING = False  # not from typing, which is slow to import
if TYPE_CHECKING:
    from collections.abc import Iterable
    from re import Match, Pattern
    from typing import Any

MASK = "[masked]"

# A word also starts after an escape in JSON text, a terminal's colour code, or a URL's escape.
_START = (
    r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=\\u\w{4})|(?<=\[\dm)|(?<=[\[;]\d\dm)|(?<=%[23][0-9A-D]))"
    r"(?<![A-Za-z0-9+/]{60})"  # but not in the middle of base64, such as an image
)
_BASE62 = "[A-Za-z0-9]"
# The prefixes that providers give their keys, and what follows them.
_KEYS = {
    "sk-": rf"(?:(?:proj|svcacct|admin|ant|or|lf)-[\w-]{{16}}|{_BASE62}{{20}})[\w-]*",
    "sk_live_ sk_test_ rk_live_ rk_test_ whsec_": rf"{_BASE62}{{16,}}",  # Stripe
    "ghp_ gho_ ghu_ ghs_ ghr_": rf"{_BASE62}{{20}}\w*",  # GitHub
    "github_pat_": r"\w{30,}",
    "glpat- gldt- glrt- glptt-": r"[\w-]{20,}(?:\.[\w-]+)*",  # GitLab
    "AKIA ASIA": r"[A-Z0-9]{16}\b",  # AWS
    "AIza ya29. GOCSPX-": r"[\w-]{24,}",  # Google
    "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-": r"\d[\w-]{10,}",  # Slack
    "hf_ gsk_ r8_ xai- pplx- npm_": rf"{_BASE62}{{30,}}",  # model hosts, and npm
    "pypi-AgE": r"[\w-]{30,}",
    "dckr_pat_ sb_secret_ lin_api_ sntrys_ sntryu_ hvs.": r"[\w-]{24,}",
    "dop_v1_ doo_v1_ shpat_ shpss_ sbp_": r"[0-9a-f]{32,}",  # DigitalOcean, Shopify, Supabase
    "SG.": r"[\w-]{16,}+\.[\w-]{16,}",  # SendGrid
    "AGE-SECRET-KEY-1": r"[A-Z0-9]{40,}",
    "mg_": r"(?![a-z0-9_]{43})[\w-]{43}(?![\w-])",  # our own
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",  # a JSON Web Token
}
_KEY_LINE = "[A-Za-z0-9+/=]{16,}+"
_TO_DASHES = r"(?:(?!-----)[\s\S])"
_ARGUMENTS = r"""(?: ++(?:[^\s|;&\\]|\\++")++){0,12}? ++"""  # those of the same command
_SPACE = r"(?:\s|\\[nrt])++"
# It closes group 1, and takes one word of a shell, unless that is a variable, a flag or a port.
_THEN_WORD = (
    r"""(?:\\{0,3}["'])?+)(?![\s,:)}\]${<-]|\d++:\d)"""
    r"""(?:(?<=["'])(?:[^\n"'\\]|\\++[^"'nrt])++|(?:[^\s"'`\\]|\\++[^\s"'nrt])++)"""
)
_BASE64 = "[A-Za-z0-9+/]{16,}+=*"
# Words of which the text must hold one, and a pattern whose group 1 stays while the rest is masked.
_SHAPES = {
    "private key": (
        r"()-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:(?={_TO_DASHES}*?{_KEY_LINE}){_TO_DASHES}*+-----END [A-Z0-9 ]{{1,40}}-----"
        rf"|(?:(?:[\s\d→]{{1,12}}(?<!\d)|\\++[nr])*+{_KEY_LINE})++)"  # or it was cut short
    ),
    "hooks.slack.com/": r"(hooks\.slack\.com/(?:services|workflows|triggers)/)[\w/]{20,}",
    "curl ": r"""( (?:-u ?|--user[ =])[\\"']{0,2}[\w.@-]++:)(?![${<]|\d++\s)[^\s"'\\]+""",
    "/api/webhooks/": r"(discord(?:app)?\.com/api/webhooks/\d++/)[\w-]{20,}",
    "mysql|mariadb": (  # as a command, and not as a folder that `find` is given
        rf"((?:(?<![/.])|(?<=bin/))(?:mysql|mariadb)[a-z-]{{0,8}}{_ARGUMENTS}-p{_THEN_WORD}"
    ),
    "mongo": rf"(mongo(?:sh|dump|restore|import|export){_ARGUMENTS}-p {_THEN_WORD}",
    "redis-cli": rf"(redis-cli{_ARGUMENTS}-a {_THEN_WORD}",
    "sshpass": rf"(sshpass -p ?+{_THEN_WORD}",
    " login ": rf"((?:docker|podman|registry|az|oc) login{_ARGUMENTS}-p {_THEN_WORD}",
    " pass:": rf"(-pass(?:in|out|word)? pass:{_THEN_WORD}",  # openssl
    "machine ": (  # .netrc
        rf"(machine [\w.-]++{_SPACE}login [^\s\\]++{_SPACE}password {_THEN_WORD}"
    ),
    "identified |password '": (  # SQL
        rf"((?i:identified (?:with \w++ )?by|(?:with|encrypted|login) password) (?='){_THEN_WORD}"
    ),
    "<password>": r"""((?i:<password>))(?![${])[^\s<"\\]++(?=</)""",
    '_auth|auth"|auth\\|key-data': (  # the files of npm, Docker and kubectl
        rf"""((?:\b|(?<=\\n))_auth ?= ?|"auth\\*+": ?\\*+"|client-key-data: ){_BASE64}"""
    ),
    "sig=|signature=": r"([?&](?:sig|X-(?:Amz|Goog)-Signature)=)[\w%+/-]{20,}",
    "cookie: ": r"""((?i:cookie): )[\w.-]++=(?![${<])[^\n\r"'\\]{16,}""",
    "token |key ": (  # with nothing but a space after its name, it must look random
        r"((?i:token|(?:api|access|secret)[ _-]key) )(?=[A-Za-z]{0,40}\d)(?=[A-Za-z0-9]{8})"
        r"[A-Za-z0-9+/]{24,}+=*(?![\w-])"
    ),
}
_URL_PASSWORD = (
    r"""(://[^\s/:"\\]*+:)(?![${<]|\d++[/?#,])(?:[^\s/"\\]+|(?:(?!://)[^\s@"\\])++)(?=@)"""
    r"|(://)(?=[a-zA-Z]*+\d)[A-Za-z0-9]{20,}+(?=@)"  # a token in place of the user
)
_HEADER = (
    r"""(?i)(authorization[\\"']{0,4} ?[:=] ?[\\"']{0,4}(?:bearer|basic|token) """
    r"|bearer (?=[a-z_.-]{0,40}\d))[\w.~+/=-]{12,}"
)

# A secret with no shape of its own is known by the name that it is given.
_NAME_WORDS = ("pass", "pwd", "_pw", "secret", "token", "key", "credential", "_auth", "_salt")
_NAME = (
    r"(?i:(?P<password>pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd?))|secret_key_base|token"
    r"|(?:api|access|account|secret|private|signing|encryption|master)[ _-]?key|secret"
    r"|credentials?)|(?<=_)(?P<vague>KEY|AUTH|SALT)|\bPASS"
)
_SIGN = (
    r"""(?P<sign>(?:[\\"']{1,4}\]?)? {0,8}(?::=|=>|[:=]) {0,8}"""
    r"""|[\\"]{0,2}(?:\n|\\n) {1,40}value: | is | )"""  # the first is Kubernetes' form
)
_NAMED = rf"(?:{_NAME})(?:_?\d\d?|(?P<suffix>(?:_[A-Z0-9]{{1,12}}){{1,2}}?))??{_SIGN}"
_QUOTED = (
    r"""(?P<quote>\\{0,3}["'])(?![\s,:)}\]])"""
    r"""(?P<value>(?:(?!(?P=quote)|"[,:}\]])\\?[^\n])++)"""
)
_BARE = r"""(?P<value>(?:[^\s"'`\\%s]|\\++[^\s"'nrt]|(?<=\w)'(?=\w))++)"""
# A call or a subscript that opens a string or closes, an argument, or an attribute.
_CODE = (
    r"[A-Za-z_][\w.]*+[(\[](?:[frb]?$|.*[)\]][,;]?$)|[A-Za-z_][\w.]*+[,)]++$"
    r"|(?:self|this|os|process|settings|config|env|args)\."
)
# A diff puts a sign before a line, and grep or an editor puts its number.
_LINE_START = r"(?:(?:\A|\n|\\n)\+?|export |\d(?::|→|\t|\\t))\Z"
_NO_SECRET = (
    "true",
    "false",
    "none",
    "null",
    "undefined",
    "string",
    "str",
    "bytes",
    "...",
    "0",
    "1",
)


def mask(text: str) -> str:
    """The text with each secret replaced by MASK, and without what is marked <private>."""
    lower = text.lower()
    if "<private>" in lower:
        text = _without_private(text)
        lower = text.lower()
    for needed, pattern in _SHAPES.items():
        if any(word in lower for word in needed.split("|")):
            text = _compiled(pattern).sub(rf"\1{MASK}", text)
    for prefixes, rest in _KEYS.items():
        for prefix in prefixes.split():
            if prefix in text:
                start = prefix.replace(".", r"\.")
                text = _compiled(f"(?={start}){_START}{start}{rest}").sub(MASK, text)
    if "://" in text and "@" in text:
        text = _compiled(_URL_PASSWORD).sub(rf"\1\2{MASK}", text)
    if "bearer " in lower or "authorization" in lower:
        text = _compiled(_HEADER).sub(rf"\1{MASK}", text)
    may_assign = any(sign in text for sign in ("=", ":", " is ", "--"))
    if may_assign and any(word in lower for word in _NAME_WORDS):
        text = "".join(_without_named_values(text))
    return text


def mask_json(value: "Any") -> "Any":
    """Masks every string in parsed JSON, and keeps its structure. A key counts as a name."""
    if isinstance(value, dict):
        return {mask(key): _mask_member(key, each) for key, each in value.items()}
    if isinstance(value, list):
        return [mask_json(each) for each in value]
    return mask(value) if isinstance(value, str) else value


def _mask_member(key: str, value: "Any") -> "Any":
    if isinstance(value, str) and any(word in key.lower() for word in _NAME_WORDS):
        member = f'"{key}": "{value}"'
        name = _find_name(member, max(len(key) - 20, 0), len(key) + 4)
        if name and name.end() == len(key) + 4 and _is_secret(name, value, is_quoted=True):
            return MASK
    return mask_json(value)


def _compiled(pattern: str) -> "Pattern[str]":
    import re

    return re.compile(pattern, re.ASCII)  # so that a key ends where Chinese text begins


def _without_private(text: str) -> str:
    """Marks may nest, and one that is never closed hides the rest. `Key<Private>` is code."""
    kept, position, depth = [], 0, 0
    for mark in _compiled(r"(?!(?<=\w)<Private>)(?i:<(/?)private>)").finditer(text):
        if mark[1] and not depth:
            continue
        if not depth:
            kept.append(text[position : mark.start()])
        depth += -1 if mark[1] else 1
        position = mark.end()
    return "".join(kept) + ("" if depth else text[position:])


def _without_named_values(text: str) -> "Iterable[str]":
    kept = position = 0
    while name := _find_name(text, position, len(text)):
        position = name.end()
        if name["sign"] == " " and not _whole_name(name).startswith("--"):
            continue
        quoted = _compiled(_QUOTED).match(text, position)
        ends = "" if _is_variable(name) else "&,;" if name["sign"] == "=" else ",;"
        found = quoted or _compiled(_BARE % ends).match(text, position)
        if found and _is_secret(name, found["value"], is_quoted=bool(quoted)):
            yield text[kept : found.start("value")] + MASK
            kept = position = found.end()
        elif found and not quoted:
            position = found.end()
    yield text[kept:]


def _find_name(text: str, start: int, end: int) -> "Match[str] | None":
    """In a name such as TOKEN_SECRET, it is the last word that counts."""
    name = _compiled(_NAMED).search(text, start, end)
    if name and name["suffix"]:
        return _find_name(text, name.start("suffix"), name.end()) or name
    return name


def _whole_name(name: "Match[str]") -> str:
    before = name.string[max(name.start() - 60, 0) : name.start("sign")]
    backwards = _compiled(r"(?:(?![nrt]\\)[\w-])*").match(before[::-1])
    return backwards[0][::-1] if backwards else ""


def _is_variable(name: "Match[str]") -> bool:
    """Whether this is NAME=value, as in a shell or a .env file, where any value is a literal."""
    if name["sign"] != "=":
        return False
    whole = _whole_name(name)
    start = name.start("sign") - len(whole)
    before = name.string[max(start - 8, 0) : start]
    return whole.isupper() or bool(_compiled(_LINE_START).search(before))


def _is_secret(name: "Match[str]", value: str, is_quoted: bool) -> bool:
    is_reference = value.startswith(("${", "$(", "{", "<", "=", MASK)) or (
        value.startswith("$") and (value.isupper() or value[1:].replace("_", "").isalpha())
    )
    if not value or is_reference or value.lower() in _NO_SECRET:
        return False
    if not is_quoted and _compiled(_CODE).match(value):
        return False
    # Words, numbers and the names in code seldom mix letters and digits, and a secret mostly does.
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value)) and " " not in value
    if name["suffix"]:  # as in JWT_SECRET_PROD, but also in TOKEN_URL
        return is_mixed and len(value) >= 16 and "://" not in value and value[0] not in "/.~"
    if _is_variable(name):
        return not name["vague"] or len(value) >= 8
    if name["password"] and (is_quoted or _is_option(name, value)):
        return True
    if not is_quoted and _compiled(r"[A-Za-z_][\w.]*+[(\[]|\D++\.[A-Za-z_]\w*+$").match(value):
        return False
    return is_mixed and len(value) >= (6 if name["password"] else 16 if name["vague"] else 10)


def _is_option(name: "Match[str]", value: str) -> bool:
    """Whether it is a flag, a line of YAML, or a part of a query or a connection string."""
    whole, text = _whole_name(name), name.string
    start, end = name.start("sign") - len(whole), name.end() + len(value)
    if name["sign"] == "=":
        follows_pair = _compiled(r"\w=[\w.-]++ \Z").search(text, max(start - 80, 0), start)
        is_flag = whole.startswith("--")
        return is_flag or bool(follows_pair) or text.endswith((";", "?", "&"), 0, start)
    before = text[max(start - 40, 0) : start].rstrip(" ")
    is_line = (not before or before.endswith(("\n", "\\n", '"'))) and text[
        end : end + 1
    ] in '\r\n\\"'
    is_plain = value.islower() and value.isalnum() and "pass" not in value  # not a type or a name
    return is_line and is_plain and (":" in name["sign"] or whole.isupper())
