"""Signs that an LLM read only part of a prompt. Ollama cuts a long one, and reports no error.

The count of tokens that it read is the only trace, and its tokenizer is not known here. So a count
can only raise a doubt, which sending the prompt again with PADDING settles: the count of a prompt
that is read whole grows, and that of one that is cut does not.
"""

import re

PADDING = "\n" + " and" * 32
LEAST_GROWTH = 16

_SMALLEST_WINDOW = 256  # a lower count is not that of a full window
_LONG_TOKENS = re.compile(r"[A-Za-z]{1,10}|[0-9]{1,3}|[^\x00-\x7f]{1,4}")


def may_be_cut(prompt: str, tokens_read: int, is_ollama: bool) -> bool:
    if not _SMALLEST_WINDOW <= tokens_read < len(prompt.encode()):
        return False
    # A cut prompt fills a window, or half of one, give or take the marks of a turn.
    fills_a_window = any((tokens_read + 8) % size <= 16 for size in (512, 1000))
    return is_ollama or fills_a_window or tokens_read < len(_LONG_TOKENS.findall(prompt))
