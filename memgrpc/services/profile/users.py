"""ProfileService's methods for users, their configuration and their usage."""

from collections.abc import Iterator
from datetime import date, timedelta

from memgrpc import times
from memgrpc.errors import AlreadyExists, invalid
from memgrpc.services.audit import system_entry
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import ScopeId
from memgrpc.services.core.checks import check_range
from memgrpc.services.core.paging import Page
from memgrpc.services.core.transaction import Transaction
from memgrpc.services.kinds import BLOB, ENTRY, EVENT, GIST
from memgrpc.services.profile.buffer import (
    USAGE_FIELDS,
    existing_user,
    read_user,
    touch_user,
    usage_counter,
)
from memgrpc.services.profile.config import Configs
from memgrpc.services.profile.flusher import Flusher
from memgrpc.store import keys
from memgrpc.v1 import profile_pb2 as pb
from memgrpc.v1.common_pb2 import Scope


class UserMethods:
    _core: Core
    _configs: Configs
    flusher: Flusher

    def create_user(self, request: pb.CreateUserRequest, call: Call) -> pb.CreateUserResponse:
        scope = self._checked(request.scope, request.data_json)

        def plan(transaction: Transaction) -> pb.CreateUserResponse:
            if transaction.get(keys.USER):
                raise AlreadyExists("scope has a profile user already", field="scope")
            return pb.CreateUserResponse(
                user=_of(scope, touch_user(transaction, request.data_json))
            )

        return self._core.writer.write(call, scope, request, plan)

    def get_user(self, request: pb.GetUserRequest, call: Call) -> pb.GetUserResponse:
        scope = self._core.checks.scope(request.scope)
        with self._core.writer.read(scope) as transaction:
            return pb.GetUserResponse(user=_of(scope, existing_user(transaction.snapshot)))

    def update_user(self, request: pb.UpdateUserRequest, call: Call) -> pb.UpdateUserResponse:
        scope = self._checked(request.scope, request.data_json)

        def plan(transaction: Transaction) -> pb.UpdateUserResponse:
            before = existing_user(transaction.snapshot)
            user = touch_user(transaction, request.data_json)
            user.entry_count, user.event_count = before.entry_count, before.event_count
            return pb.UpdateUserResponse(user=_of(scope, user))

        return self._core.writer.write(call, scope, request, plan)

    def delete_user(self, request: pb.DeleteUserRequest, call: Call) -> pb.DeleteUserResponse:
        scope = self._core.checks.scope(request.scope)

        def plan(transaction: Transaction) -> pb.DeleteUserResponse:
            snapshot = transaction.snapshot
            existing_user(snapshot)
            for kind in (BLOB, ENTRY, EVENT, GIST):
                for _, stored in snapshot.scan(kind.keys.records):
                    transaction.delete(kind, kind.message.FromString(stored))
            for prefix in (keys.USER, keys.BUFFER, keys.JOBS):
                for rest, _ in snapshot.scan(prefix):
                    transaction.put(prefix + rest, None)
            return pb.DeleteUserResponse()

        reply = self._core.writer.write(call, scope, request, plan, alone=True)
        self.flusher.attend(self._core.catalogue.find(scope), scope.namespace)
        return reply

    def list_users(self, request: pb.ListUsersRequest, call: Call) -> pb.ListUsersResponse:
        core = self._core
        page, reply = Page(core.checks, request), pb.ListUsersResponse()

        def users() -> Iterator[tuple[bytes, pb.User]]:
            for entry in core.catalogue.entries(core.checks.namespace(request.namespace)):
                position = keys.position(0, entry.partition)
                is_wanted = (
                    request.model_id in ("", entry.model_id) and request.search in entry.user_id
                )
                if is_wanted and position > page.after:
                    with core.store.peek(entry.partition) as snapshot:
                        user = read_user(snapshot)
                    if user:
                        yield (
                            position,
                            _of(ScopeId(entry.namespace, entry.user_id, entry.model_id), user),
                        )

        reply.next_page_token = page.fill(reply.users, users())
        return reply

    def get_profile_config(
        self, request: pb.GetProfileConfigRequest, call: Call
    ) -> pb.GetProfileConfigResponse:
        return pb.GetProfileConfigResponse(
            yaml=self._configs.text(self._core.checks.namespace(request.namespace))
        )

    def set_profile_config(
        self, request: pb.SetProfileConfigRequest, call: Call
    ) -> pb.SetProfileConfigResponse:
        namespace = self._core.checks.namespace(request.namespace)
        self._configs.set(namespace, request.yaml, system_entry(call, request, namespace))
        return pb.SetProfileConfigResponse()

    def get_usage(self, request: pb.GetUsageRequest, call: Call) -> pb.GetUsageResponse:
        check_range("days", request.days, 0, 366)
        today = times.now() // times.DAY
        days = range(today, today - (request.days or 7), -1)
        usage = {day: pb.DailyUsage(date=str(date(1970, 1, 1) + timedelta(day))) for day in days}
        scopes = self._core.catalogue.entries(self._core.checks.namespace(request.namespace))
        counters = {usage_counter(day, name): (day, name) for day in days for name in USAGE_FIELDS}
        totals = self._core.store.totals([entry.partition for entry in scopes], list(counters))
        for counter, (day, name) in counters.items():
            setattr(usage[day], name, totals[counter])
        return pb.GetUsageResponse(days=usage.values())

    def _checked(self, scope: Scope, data_json: str) -> ScopeId:
        checks = self._core.checks
        if data_json and not isinstance(
            checks.json("data_json", data_json, "max_metadata_bytes"), dict
        ):
            raise invalid("data_json", "must be a JSON object")
        return checks.scope(scope)


def _of(scope: ScopeId, user: pb.User) -> pb.User:
    user.scope.CopyFrom(Scope(**scope._asdict()))
    return user
