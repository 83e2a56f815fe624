"""The server's log, which holds no stored text and no secrets."""

import json
import logging
import traceback
from datetime import UTC, datetime

from memgrpc.errors import MemgrpcError, invalid, quoted
from memgrpc.settings import Settings


def start_logging(settings: Settings) -> None:
    level, form = settings.log_level, settings.log_format
    if level.upper() not in ("DEBUG", "INFO", "WARNING", "ERROR"):
        raise invalid("log_level", f"is {quoted(level)}; use debug, info, warning or error")
    if form not in ("text", "json"):
        raise invalid("log_format", f"is {quoted(form)}; use text or json")
    handler = logging.StreamHandler()
    plain = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(_JsonFormatter() if form == "json" else plain)
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("memgrpc").setLevel(level.upper())


def cause_of(error: BaseException) -> str:
    """An unforeseen error's message may quote stored text, so only its type is told."""
    is_safe = isinstance(error, OSError) or (
        isinstance(error, MemgrpcError) and error.code in ("UNAVAILABLE", "RESOURCE_EXHAUSTED")
    )
    return str(error) if is_safe else type(error).__name__


def log_fault(log: logging.Logger, what: str, error: BaseException) -> None:
    frames = "" if isinstance(error, MemgrpcError) else traceback.format_tb(error.__traceback__)
    log.error("%s: %s", what, "\n".join([cause_of(error), *map(str.rstrip, frames)]))


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        return json.dumps(line | getattr(record, "fields", {}))
