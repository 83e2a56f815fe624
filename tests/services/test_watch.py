import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import grpc
import pytest

import memgrpc
from memgrpc import errors
from memgrpc.client.local import connect_local
from memgrpc.engine import ScopeId
from memgrpc.v1.watch_pb2 import WatchRequest, WatchResponse
from memgrpc.v1.watch_pb2_grpc import WatchServiceStub
from tests.support import app_of, eventually, http
from tests.support.postgres import free_port
from tests.support.server import Server

PATIENCE = 60


def told(changes, count):
    return [(change.kind, change.id, change.operation) for change in islice(changes, count)]


def fill(scope, count, prefix=""):
    said = [{"id": f"{prefix}{n}", "role": "user", "content": "x"} for n in range(count)]
    return [message.id for message in scope.add_messages("chat", said)]


def test_changes_come_in_order_from_before_the_scope_exists(client, ana):
    with ana.watch(seconds=PATIENCE) as changes:
        client.scope(ana.ids.user_id, "another model").remember("not ours")
        ana.remember("tea", id="m")
        ana.update("m", "coffee")
        ana.add_message("chat", "user", "hello", id="s")
        ana.forget("m")
        expected = [("memory", "m", "create"), ("memory", "m", "update")]
        expected += [("message", "s", "create"), ("memory", "m", "delete")]
        assert told(changes, 4) == expected
    assert not list(changes)
    again = list(islice(ana.watch(after=0), 4))
    assert told(again, 4) == expected and again[0].actor == "local"
    assert told(ana.watch(after=again[1].revision), 2) == expected[2:]
    assert told(ana.watch(0, kinds="memory_version"), 1) == [("memory_version", "m", "create")]


def test_new_scopes_are_told_once_each_and_only_if_asked_for(offline):
    ana = offline.scope("ana", "m")
    ana.remember("tea")
    with ana.watch(kinds=["memory", "scope"]) as changes, ana.watch() as usual:
        for user in ("bo", "cy"):
            offline.scope(user, "m").remember("tea")
        bo, cy = islice(changes, 2)
        assert (bo.kind, bo.operation, bo.user_id, cy.user_id) == ("scope", "create", "bo", "cy")
        ana.remember("jam", id="jam")
        assert told(changes, 1) == told(usual, 1) == [("memory", "jam", "create")]
    offline.scope("di", "m").remember("tea")
    with ana.watch(bo.resume_token, kinds="scope") as changes:
        assert [change.user_id for change in islice(changes, 2)] == ["cy", "di"]


def test_seconds_or_another_thread_end_a_quiet_stream(ana):
    ana.remember("before")
    assert not list(ana.watch(seconds=0.5))
    changes = ana.watch()
    threading.Timer(0.05, changes.close).start()
    assert not list(changes)


def test_a_token_resumes_within_a_revision_that_fills_several_replies(offline):
    ana = offline.scope("ana", "m")
    ids = fill(ana, 2300)
    with ana.watch(seconds=PATIENCE) as changes:
        ana.delete_conversation("chat")
        first = list(islice(changes, 1200))
        assert changes.resume_token == first[-1].resume_token
    rest = list(islice(ana.watch(changes.resume_token, seconds=PATIENCE), 1100))
    assert [change.id for change in first + rest] == ids
    assert len({change.revision for change in first + rest}) == 1


def test_no_change_of_several_writers_is_lost_or_repeated(offline):
    ana = offline.scope("ana", "m")
    with ana.watch(seconds=PATIENCE) as changes, ThreadPoolExecutor(4) as pool:
        made = pool.map(lambda n: ana.remember(f"note {n}").id, range(100))
        seen = list(islice(changes, 100))
    assert sorted(change.id for change in seen) == sorted(made)
    assert [c.revision for c in seen] == sorted({c.revision for c in seen})


def test_a_history_that_was_trimmed_or_erased_says_so(offline):
    ana, app = offline.scope("ana", "m"), app_of(offline)
    ana.remember("one")
    slow, token = ana.watch(), next(ana.watch(0)).resume_token
    ana.remember("two", id="two")
    partition = app.catalogue.find(ScopeId("default", "ana", "m"))
    app.store.trim_log(partition, 1)
    assert next(ana.watch(token)).id == "two"
    app.store.trim_log(partition, 2)
    reasons = []

    def refused(attempt):
        with pytest.raises(errors.OutOfRange) as failure:
            attempt()
        reasons.append(failure.value.reason)

    refused(lambda: next(slow))
    refused(lambda: ana.watch(after=0))
    refused(lambda: ana.watch(after=99))
    live = ana.watch(seconds=PATIENCE)
    offline.erase_user("ana")
    refused(lambda: next(live))
    for word in "abc":
        ana.remember(word)
    refused(lambda: ana.watch(token))
    assert reasons == ["HISTORY_TRIMMED"] * 2 + ["HISTORY_RESET"] * 3


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"after": -1}, "after"),
        ({"after": 1.5}, "after"),
        ({"after": "nonsense"}, "resume_token"),
        ({"after": ""}, "resume_token"),
        ({"kinds": ["passage"]}, "kinds"),
        ({"seconds": 0}, "seconds"),
    ],
)
def test_bad_arguments_are_refused_at_once(ana, arguments, field):
    with pytest.raises(errors.InvalidArgument) as failure:
        ana.watch(**arguments)
    assert failure.value.field == field


def test_a_large_bound_is_told_in_whole_numbers(ana):
    with pytest.raises(errors.InvalidArgument, match="from 0 to 9,223,372,036,854,775,807, not -1"):
        ana.watch(after=-1)


def test_streams_are_bounded_and_a_namespace_leaves_room(tmp_path):
    with memgrpc.open(tmp_path, embedder="none", max_streams=4) as client:
        ours, theirs = (client.scope("ana", "m", name) for name in ("ours", "theirs"))
        held = [ours.watch(), ours.watch(), theirs.watch()]
        with pytest.raises(errors.ResourceExhausted, match="max_streams"):
            ours.watch()
        del held[:2]  # a stream that nothing refers to is closed
        ours.watch().close()
        threading.Timer(0.05, app_of(client).watchers.close).start()
        with pytest.raises(errors.Unavailable, match="stopping"):
            next(held[0])
    with pytest.raises(errors.FailedPrecondition, match="closed"):
        next(held[0])


@pytest.mark.parametrize("remote", [True, False])
def test_the_async_client(server, tmp_path, remote):
    async def main():
        opened = (
            memgrpc.connect_async(server.address)
            if remote
            else memgrpc.open_async(tmp_path, embedder="none")
        )
        async with opened as client:
            ana = client.scope(f"async {tmp_path.name}", "m")
            async with ana.watch() as changes:
                with pytest.raises(TimeoutError):  # which must not lose the stream's place
                    await asyncio.wait_for(anext(changes), 0.05)
                await ana.remember("one", id="one")
                assert (await anext(changes)).id == "one"
                waiting = asyncio.ensure_future(anext(changes))
                await asyncio.sleep(0.05)
                await ana.remember("two", id="two")
                assert (await waiting).id == "two"
                asyncio.get_running_loop().call_later(0.05, changes.close)
                assert not [change async for change in changes]
            assert [change.id async for change in ana.watch(0, seconds=1)] == ["one", "two"]
            with pytest.raises(errors.OutOfRange):
                await ana.watch(99)
            left_open = asyncio.ensure_future(anext(await ana.watch()))
            await asyncio.sleep(0.05)
        with pytest.raises(errors.FailedPrecondition, match="closed"):
            await left_open

    asyncio.run(asyncio.wait_for(main(), PATIENCE))


def test_json_over_http_polls(server):
    server.client.scope("polled", "m").remember("tea", id="m")
    url = f"{server.http_url}/memgrpc.v1.WatchService/Watch"
    scope = {"scope": {"userId": "polled", "modelId": "m"}}
    _, reply = http(url, "POST", scope | {"after": 0})
    assert [change["id"] for change in reply["changes"]] == ["m"]
    assert "changes" not in http(url, "POST", scope | {"resumeToken": reply["resumeToken"]})[1]
    assert http(url, "POST", scope | {"after": 99})[0] == 400


def test_a_stalled_reader_a_revoked_token_and_a_restart(tmp_path):
    settings = {"embedder": "none", "workers": 1, "listen": f"127.0.0.1:{free_port()}"}
    first = Server(tmp_path, metrics="127.0.0.1:0", **settings)
    small_window = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    with first, grpc.insecure_channel(first.address, small_window) as channel:
        with connect_local(tmp_path) as owner:
            kept, revoked = owner.create_token("admin"), owner.create_token("read")
        client = memgrpc.connect(first.address, kept.secret, retry_seconds=PATIENCE)
        ana = client.scope("ana", "m")

        def open_streams(count):
            gauge = f"memgrpc_streams_open {count}.0"
            eventually(lambda: gauge in http(f"{first.metrics_url}/metrics")[1])

        def stalled(token):
            header = [("authorization", f"Bearer {token.secret}")]
            return WatchServiceStub(channel).Watch(
                WatchRequest(scope=ana.ids, after=0), metadata=header
            )

        slow, cut_off, never_read = stalled(kept), stalled(revoked), stalled(kept)
        open_streams(3)
        ids = fill(ana, 3000, prefix="long" * 30)
        assert ana.remember("The one worker is free", id="last") and ana.get("last")
        with memgrpc.connect(first.address, revoked.secret) as reader:
            idle = reader.scope("ana", "m").watch(seconds=PATIENCE)
            client.revoke_token(revoked.id)
            open_streams(2)
            with pytest.raises(errors.Unauthenticated):
                next(idle)
        with pytest.raises(grpc.RpcError) as failure:
            for reply in cut_off:
                assert isinstance(reply, WatchResponse) and reply.revision < 4
        assert failure.value.code() == grpc.StatusCode.UNAUTHENTICATED
        caught_up = islice((change.id for reply in slow for change in reply.changes), 3001)
        assert list(caught_up) == [*ids, "last"]
        slow.cancel()
        open_streams(1)

        changes = ana.watch(seconds=PATIENCE)
        assert first.stop() == 0 and "Traceback" not in first.log
        never_read.cancel()
    with Server(tmp_path, **settings), client:
        ana.remember("after the restart", id="new")
        assert next(changes).id == "new"
