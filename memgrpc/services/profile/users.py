"""ProfileService's methods for users, their configuration and their usage."""

from dataclasses import dataclass
from datetime import date, timedelta

from memgrpc import times
from memgrpc.engine import Call, Catalogue, Checks, Page, ScopeId, Transaction, Writer, check_range
from memgrpc.engine.kinds import KINDS, MEMORY
from memgrpc.errors import AlreadyExists
from memgrpc.services.profile.buffer import (
    USAGE_FIELDS,
    existing_user,
    read_user,
    touch_user,
    usage_counter,
)
from memgrpc.services.profile.config import Configs
from memgrpc.services.profile.flusher import Flusher
from memgrpc.services.profile.learned import learned_memories
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.v1 import profile_pb2 as pb
from memgrpc.v1.common_pb2 import Scope


@dataclass
class UserMethods:
    checks: Checks
    store: Store
    catalogue: Catalogue
    writer: Writer
    configs: Configs
    flusher: Flusher

    def create_user(self, request: pb.CreateUserRequest, call: Call) -> pb.CreateUserResponse:
        self.checks.json_object("data_json", request.data_json)
        scope = self.checks.scope(request.scope)

        def plan(transaction: Transaction) -> pb.CreateUserResponse:
            if transaction.get(keys.USER):
                raise AlreadyExists("scope has a profile user already", field="scope")
            return pb.CreateUserResponse(
                user=_of(scope, touch_user(transaction, request.data_json))
            )

        return self.writer.write(call, scope, request, plan)

    def get_user(self, request: pb.GetUserRequest, call: Call) -> pb.GetUserResponse:
        scope = self.checks.scope(request.scope)
        with self.writer.read(scope) as transaction:
            return pb.GetUserResponse(user=_of(scope, existing_user(transaction.snapshot)))

    def update_user(self, request: pb.UpdateUserRequest, call: Call) -> pb.UpdateUserResponse:
        self.checks.json_object("data_json", request.data_json)
        scope = self.checks.scope(request.scope)

        def plan(transaction: Transaction) -> pb.UpdateUserResponse:
            before = existing_user(transaction.snapshot)
            user = touch_user(transaction, request.data_json)
            user.entry_count, user.event_count = before.entry_count, before.event_count
            return pb.UpdateUserResponse(user=_of(scope, user))

        return self.writer.write(call, scope, request, plan)

    def delete_user(self, request: pb.DeleteUserRequest, call: Call) -> pb.DeleteUserResponse:
        scope = self.checks.scope(request.scope)

        def plan(transaction: Transaction) -> pb.DeleteUserResponse:
            snapshot = transaction.snapshot
            existing_user(snapshot)
            for kind in (kind for kind in KINDS if kind.of_profile):
                for position, _ in snapshot.scan(kind.keys.records):
                    # It is gone already if it was derived from an earlier one.
                    if stored := transaction.get(kind.keys.records + position):
                        transaction.delete(kind, kind.message.FromString(stored))
            for memory in learned_memories(transaction, self.flusher.reader):
                transaction.delete(MEMORY, memory)
            for prefix in (keys.USER, keys.BUFFER, keys.JOBS):
                for rest, _ in snapshot.scan(prefix):
                    transaction.put(prefix + rest, None)
            return pb.DeleteUserResponse()

        reply = self.writer.write(call, scope, request, plan, alone=True)
        self.flusher.attend(scope)
        return reply

    def list_users(self, request: pb.ListUsersRequest, call: Call) -> pb.ListUsersResponse:
        page, namespace = Page(self.checks, request), self.checks.namespace(request.namespace)
        items = (
            (keys.position(0, entry.partition), _of(scope, user))
            for entry in self.catalogue.entries_after(page.after_partition, namespace)
            if request.model_id in ("", entry.model_id) and request.search in entry.user_id
            for scope in [ScopeId(entry.namespace, entry.user_id, entry.model_id)]
            if (user := self._user_in(entry.partition))
        )
        return page.fill(pb.ListUsersResponse(), items)

    def get_profile_config(
        self, request: pb.GetProfileConfigRequest, call: Call
    ) -> pb.GetProfileConfigResponse:
        return pb.GetProfileConfigResponse(
            yaml=self.configs.text(self.checks.namespace(request.namespace))
        )

    def set_profile_config(
        self, request: pb.SetProfileConfigRequest, call: Call
    ) -> pb.SetProfileConfigResponse:
        namespace = self.checks.namespace(request.namespace)
        self.configs.set(namespace, request.yaml, call, request)
        return pb.SetProfileConfigResponse()

    def get_usage(self, request: pb.GetUsageRequest, call: Call) -> pb.GetUsageResponse:
        check_range("days", request.days, 0, 366)
        today = times.now() // times.DAY
        days = range(today, today - (request.days or 7), -1)
        usage = {day: pb.DailyUsage(date=str(date(1970, 1, 1) + timedelta(day))) for day in days}
        scopes = self.catalogue.entries(self.checks.namespace(request.namespace))
        counters = {usage_counter(day, name): (day, name) for day in days for name in USAGE_FIELDS}
        totals = self.store.totals([entry.partition for entry in scopes], list(counters))
        for counter, (day, name) in counters.items():
            setattr(usage[day], name, totals[counter])
        return pb.GetUsageResponse(days=usage.values())

    def _user_in(self, partition: int) -> pb.User | None:
        with self.store.peek(partition) as snapshot:
            return read_user(snapshot)


def _of(scope: ScopeId, user: pb.User) -> pb.User:
    user.scope.CopyFrom(Scope(**scope._asdict()))
    return user
