"""One request to Memobase's API, and the scope of the user that it names."""

import re
from typing import Any

from memgrpc.api import Proto
from memgrpc.client.values import build
from memgrpc.server.http.rest import RestRequest, Router
from memgrpc.v1.common_pb2 import Scope
from memgrpc.v1.profile_pb2 import GetUserRequest

ROUTES: Router["Request"] = Router()
route = ROUTES.route

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Request(RestRequest):
    def for_user(self, request: type[Proto], /, **fields: Any) -> Proto:
        return self.call(request, scope=self.scope(), **fields)

    def scope(self, user_id: str = "") -> Scope:
        """Of the user given, or else of the one in the path, who must exist."""
        name = user_id or self.path["user"]
        name = name.lower() if _UUID.fullmatch(name) else name
        scope = build(Scope, user_id=name, model_id=self.model_id)
        if not user_id:
            self.call(GetUserRequest, scope=scope)
        return scope
