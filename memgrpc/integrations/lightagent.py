"""A memory back end for LightAgent."""

import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from memgrpc.client.blocking import Client
from memgrpc.errors import AlreadyExists, invalid, quoted
from memgrpc.integrations.plain_values import check_type, loggable
from memgrpc.text_files import cut

_TRUST_LEVELS = ("untrusted", "user", "verified", "system")
# A policy judges by these, so texts that differ in one of them are not repeats.
_STANDING = ("source", "scope", "agent_name", "trust_level", "promotion_status", "injectable")
_LONGEST_QUERY = 32 << 10


class LightAgentMemory:
    """Each of LightAgent's user ids, with its namespace prefix, is a user here."""

    def __init__(
        self,
        client: Client,
        *,
        model_id: str = "default",
        namespace: str | None = None,
        limit: int = 5,
        min_trust: str = "user",
        min_similarity: float | None = None,
    ) -> None:
        check_type("client", client, Client, "a blocking client, from memgrpc.connect()")
        self._client, self._ids = client, (model_id, namespace)
        self._limit, self._min_trust, self._min_similarity = limit, min_trust, min_similarity

    def store(
        self, data: str, user_id: str, metadata: Mapping[str, Any] | None = None
    ) -> str | None:
        """Returns the memory's id, which for a repeat is that of the first, or None if blank."""
        if not data.strip():
            return None
        scope, given = self._client.scope(str(user_id), *self._ids), loggable(metadata or {})
        trust = given["trust_level"] = given.get("trust_level") or given.get("trust") or "user"
        said = [" ".join(data.casefold().split()).rstrip(".!"), *map(given.get, _STANDING)]
        memory_id = hashlib.sha256(json.dumps(said).encode()).hexdigest()[:32]
        expiry = _moment(given.get("expires_at", given.get("expiresAt")))
        try:
            scope.remember(
                data,
                id=memory_id,
                metadata=given,
                source=given.get("source"),
                agent=given.get("agent_name"),
                trust=trust if trust in _TRUST_LEVELS else "user",
                expire_time=expiry,
            )
        except AlreadyExists:
            if scope.get(memory_id).expire_time != expiry:
                clear = () if expiry else "expire_time"
                scope.update(memory_id, metadata=given, expire_time=expiry, clear=clear)
        return memory_id

    def retrieve(self, query: str, user_id: str) -> dict[str, list[dict[str, Any]]]:
        if not query.strip():
            return {"results": []}
        hits = self._client.scope(str(user_id), *self._ids).search(
            cut(query, _LONGEST_QUERY),
            self._limit,
            min_trust=self._min_trust,
            min_similarity=self._min_similarity,
        )
        # No top-level score or source, which MemoryPolicy would take for its own fields.
        return {"results": [_result(hit, str(user_id)) for hit in hits]}


def _result(hit: Any, user_id: str) -> dict[str, Any]:
    known = {"source": hit.source, "agent_name": hit.agent, "trust_level": hit.trust}
    metadata = {name: value for name, value in known.items() if value} | hit.metadata
    return {
        "id": hit.id,
        "memory": hit.content,
        "user_id": user_id,
        "similarity": hit.similarity,
        "metadata": metadata,
    }


def _moment(given: Any) -> datetime | None:
    """As LightAgent reads one: seconds since 1970, or ISO 8601 that is in UTC unless it says."""
    try:
        if isinstance(given, int | float):
            return datetime.fromtimestamp(given, UTC)
        moment = datetime.fromisoformat(given) if given else None
    except (ValueError, TypeError, OverflowError):
        raise invalid("expires_at", f"is {quoted(given)}, which is no time") from None
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)
