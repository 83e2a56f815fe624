from memgrpc.client.methods import listing, operation
from memgrpc.client.results import Result
from memgrpc.client.steps import Pages, Steps
from memgrpc.client.values import Time, build, choice, timestamp
from memgrpc.v1 import access_pb2 as access
from memgrpc.v1 import admin_pb2 as pb


class AdminOperations:
    @operation
    def health(self) -> Steps[Result]:
        """`status` ("healthy", "degraded" or "critical"), `reason`, `record_counts` and more."""
        return Result((yield pb.GetHealthRequest()))

    @listing
    def scopes(
        self, *, namespace: str | None = None, user_id: str | None = None, search: str | None = None
    ) -> Pages[Result]:
        """Iterates over the scopes that have been written to, each with its `record_counts`.

        `search` keeps those whose user id holds that text, in upper or lower case.
        """
        request = build(pb.ListScopesRequest, namespace=namespace, user_id=user_id, search=search)
        return Pages(request, "scopes")

    @operation
    def erase_user(
        self, user_id: str, *, namespace: str | None = None, request_id: str | None = None
    ) -> Steps[Result]:
        """Deletes everything of a user under every model id, and returns the counts."""
        ids = {"namespace": namespace, "user_id": user_id, "request_id": request_id}
        return Result((yield build(pb.EraseUserRequest, **ids)))

    @listing
    def set_aside_items(
        self, *, namespace: str | None = None, user_id: str | None = None
    ) -> Pages[Result]:
        """Iterates over what a job failed on twice: its `job`, `kind`, `record_id` and `reason`."""
        request = build(pb.ListSetAsideItemsRequest, namespace=namespace, user_id=user_id)
        return Pages(request, "items")

    @operation
    def retry_set_aside_item(
        self,
        item_id: str,
        *,
        namespace: str | None = None,
        user_id: str | None = None,
        request_id: str | None = None,
    ) -> Steps[None]:
        """Gives an item back to its job, or raises NotFound."""
        ids = {"namespace": namespace, "user_id": user_id, "request_id": request_id}
        yield build(pb.RetrySetAsideItemRequest, item_id=item_id, **ids)

    @operation
    def delete_set_aside_item(
        self,
        item_id: str,
        *,
        namespace: str | None = None,
        user_id: str | None = None,
        request_id: str | None = None,
    ) -> Steps[None]:
        """Deletes an item and the stored record that it names, or raises NotFound."""
        ids = {"namespace": namespace, "user_id": user_id, "request_id": request_id}
        yield build(pb.DeleteSetAsideItemRequest, item_id=item_id, **ids)

    @operation
    def caller(self) -> Steps[Result]:
        """This client's `level` and, if it has a token, that token's `namespace` and `user_id`."""
        return Result((yield access.GetCallerRequest()))

    @operation
    def create_token(
        self,
        level: str,
        *,
        namespace: str | None = None,
        user_id: str | None = None,
        name: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Result]:
        """Makes a "read", "write" or "admin" token, and returns its `id` and `secret`."""
        reply = yield build(
            access.CreateTokenRequest,
            level=choice("level", access.AccessLevel, level),
            namespace=namespace,
            user_id=user_id,
            name=name,
            request_id=request_id,
        )
        return Result(reply)

    @listing
    def tokens(self, *, namespace: str | None = None, user_id: str | None = None) -> Pages[Result]:
        """Iterates over the tokens, without their secrets."""
        request = build(access.ListTokensRequest, namespace=namespace, user_id=user_id)
        return Pages(request, "tokens")

    @operation
    def revoke_token(self, token_id: str, *, request_id: str | None = None) -> Steps[None]:
        """Deletes a token, or raises NotFound."""
        yield build(access.RevokeTokenRequest, token_id=token_id, request_id=request_id)

    @listing
    def audit(
        self,
        *,
        namespace: str | None = None,
        user_id: str | None = None,
        record_id: str | None = None,
        actor: str | None = None,
        since: Time | None = None,
    ) -> Pages[Result]:
        """Iterates over who changed which record and when, scope by scope."""
        request = build(
            access.ListAuditEntriesRequest,
            namespace=namespace,
            user_id=user_id,
            record_id=record_id,
            actor=actor,
            start_time=timestamp("since", since),
            page_size=1000,
        )
        return Pages(request, "entries")
