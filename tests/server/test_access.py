import asyncio
import re
import ssl

import httpx2
import pytest
import trustme
from google.protobuf.json_format import MessageToDict
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import memgrpc
from memgrpc import errors
from memgrpc.api import METHODS
from memgrpc.client.local import connect_local
from memgrpc.errors import InvalidArgument, MemgrpcError, PermissionDenied, Unauthenticated
from memgrpc.server.http.memobase.request import ROUTES
from memgrpc.v1.memory_pb2 import ListMemoriesRequest
from memgrpc.v1.recall_pb2 import RecallRequest
from tests.support import app_of, exported, fill_with_every_kind, http, over_http, run
from tests.support.server import Server

# Written out, so that a new method fails the walk until someone has decided what it needs.
NEEDS = {
    "read": """GetHealth ListScopes GetMemory ListMemories ListMemoryVersions SearchMemories
        ListReminders ListSetAsideItems GetMessages ReviewMemories
        GetMemoryStats ListMessages ListConversations SearchMessages ListToolCalls SearchToolCalls
        GetToolStats Reflect Recall BuildContext FindThemes GetUser ListUsers GetBlob ListBlobs
        GetJob GetBuffer GetProfile ListEvents SearchEvents GetProfileConfig GetUsage ListWorkspaces
        GetWorkspaceStats ListFiles ReadFile ListBacklinks SearchFiles ExportRecords Watch
        GetCaller PreviewTurn""",
    "write": """CreateMemory BatchCreateMemories UpdateMemory DeleteMemory DeleteMemories
        AppendMessages DeleteConversation LogToolCall DeleteToolCalls CreateUser UpdateUser
        DeleteUser InsertBlob DeleteBlob FlushBuffer CreateEntry UpdateEntry DeleteEntry UpdateEvent
        DeleteEvent AddWorkspace RemoveWorkspace SyncWorkspace PushFiles ImportRecords
        RetrySetAsideItem DeleteSetAsideItem DeleteMessages Turn MergeMemories
        ExtractMemories""",
    "admin": "EraseUser SetProfileConfig CreateToken ListTokens RevokeToken ListAuditEntries",
    "owner": "StopServer",
}
OF_NOBODY = ("GetHealth", "GetCaller")  # they answer any token, within its reach
LEVELS = list(NEEDS)
NEEDED = {name: level for level, names in NEEDS.items() for name in names.split()}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    data = tmp_path_factory.mktemp("guarded")
    with Server(data, embedder="none", http="127.0.0.1:0", log_level="debug") as server:
        server.data, server.owner = data, connect_local(data)
        fill_with_every_kind(server.owner, "ana", "confidential", "shop")
        server.secrets = {
            name: server.owner.create_token(level, namespace=namespace, user_id=user).secret
            for name, (level, namespace, user) in {
                **{level: (level, "shop", None) for level in LEVELS[:3]},
                "foreign": ("admin", "rival", None),
                "bo": ("admin", "shop", "bo"),
            }.items()
        }
        server.as_ = lambda name: memgrpc.connect(server.address, server.secrets.get(name, name))
        yield server
        server.owner.close()


def aim(message, namespace, user):
    """Points every part of a request that can name a namespace or user at these."""
    for field in message.DESCRIPTOR.fields:
        if field.name in ("namespace", "user_id"):
            setattr(message, field.name, namespace if field.name == "namespace" else user)
        elif field.name in ("scope", "workspace") and not field.containing_oneof:
            aim(getattr(message, field.name), namespace, user)
        elif field.name == "records":
            aim(message.records.add(), namespace, user)
    return message


def outcome(client, request):
    with client:
        try:
            client.call(request)
        except (Unauthenticated, PermissionDenied) as refused:
            return type(refused)
        except MemgrpcError as error:
            assert not isinstance(error, errors.Internal | errors.Unavailable)
    return "admitted"


@pytest.mark.parametrize("method", METHODS.values(), ids=lambda method: method.name)
def test_every_method_refuses_a_missing_foreign_or_weak_token(guarded, method):
    for token in ("", "mg_wrong"):
        assert outcome(guarded.as_(token), aim(method.request(), "shop", "ana")) is Unauthenticated
    anas = MessageToDict(aim(method.request(), "shop", "ana"))
    refused = {None: 401, "mg_wrong": 401}
    refused |= {"foreign": 403, "bo": 403} if method.name not in OF_NOBODY else {}
    refused |= dict.fromkeys(LEVELS[: LEVELS.index(NEEDED[method.name])], 403)
    for token, status in refused.items():
        secret = guarded.secrets.get(token, token)
        assert http(guarded.http_url + method.path, "POST", anas, secret)[0] == status
    for token in ("foreign", "bo") if method.name not in OF_NOBODY else ():
        assert outcome(guarded.as_(token), aim(method.request(), "shop", "ana")) is PermissionDenied
    for level in LEVELS[:3]:
        is_enough = LEVELS.index(level) >= LEVELS.index(NEEDED[method.name])
        found = outcome(guarded.as_(level), aim(method.request(), "shop", "nobody"))
        assert found == ("admitted" if is_enough else PermissionDenied)


@pytest.mark.parametrize("token", ["foreign", "bo"])
def test_a_request_that_names_nobody_stays_within_its_token(guarded, token):
    with guarded.as_(token) as client:
        assert not [*client.scopes(), *exported(client)[0]]
        assert not any(client.health().record_counts.values())
        assert {each.namespace + each.user_id for each in client.tokens()} <= {"rival", "shopbo"}
        assert [entry.method for entry in client.audit()] == ["CreateToken"]
        with pytest.raises(errors.NotFound):
            client.revoke_token(next(guarded.owner.tokens(namespace="shop")).id)
        made = client.create_token("admin")
        assert made.namespace + made.user_id in ("rival", "shopbo")


@pytest.mark.parametrize("token", ["foreign", "bo"])
def test_further_scopes_and_page_tokens_lead_nowhere_else(guarded, token):
    anas = {"namespace": "shop", "user_id": "ana", "model_id": "m"}
    searches = [request for request in METHODS if "query" in request.DESCRIPTOR.fields_by_name]
    for search in searches:
        request = search(query={"text": "x", "further_scopes": [{}, anas]})
        assert outcome(guarded.as_(token), request) is PermissionDenied
    page = guarded.owner.call(ListMemoriesRequest(scope=anas, page_size=1)).next_page_token
    assert page and len(searches) > 5
    request = ListMemoriesRequest(scope=anas, page_token=page)
    assert outcome(guarded.as_(token), request) is PermissionDenied
    with guarded.as_(token) as client, pytest.raises(InvalidArgument, match="page_token"):
        client.call(ListMemoriesRequest(scope={"model_id": "m"}, page_token=page))


def test_a_caller_learns_what_it_may_do(guarded):
    with guarded.as_("read") as reader, guarded.as_("bo") as bo:
        found = [(one.level, one.namespace, one.user_id) for one in (reader.caller(), bo.caller())]
    assert found == [("read", "shop", ""), ("admin", "shop", "bo")]
    assert guarded.owner.caller().to_dict() == {"level": "admin"}


def test_a_stream_hears_only_of_the_scopes_that_its_token_reaches(guarded):
    secret = guarded.owner.create_token("read", namespace="heard", user_id="cy").secret
    with guarded.as_(secret) as client, client.scope(model_id="m").watch(kinds="scope") as changes:
        for namespace, user in [("unheard", "cy"), ("heard", "di"), ("heard", "cy")]:
            guarded.owner.scope(user, "new", namespace).remember("tea")
        change = next(changes)
    assert (change.namespace, change.user_id, change.model_id) == ("heard", "cy", "new")


def test_a_token_of_one_user_reaches_no_workspace(guarded):
    assert outcome(guarded.as_("bo"), RecallRequest(workspaces=["*"])) is PermissionDenied


def test_a_folder_that_the_owner_gave_one_namespace_is_closed_to_others(guarded, tmp_path):
    guarded.owner.add_workspace(tmp_path, namespace="shop")
    with guarded.as_("write") as own, guarded.as_("foreign") as rival:
        assert own.add_workspace(tmp_path, name="again").folder == str(tmp_path)
        with pytest.raises(PermissionDenied):
            rival.add_workspace(tmp_path)


BODY = {
    "profile_config": "language: en",
    "blob_type": "doc",
    "blob_data": {},
    "content": "x",
    "attributes": {"topic": "a", "sub_topic": "b"},
    "event_tip": "x",
}


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route[2].__name__)
def test_every_memobase_route_refuses_a_missing_foreign_or_weak_token(guarded, route):
    method, pattern, handler = route
    path = re.sub(r"\(\?P<(\w+)>.*?\)", lambda m: {"type": "chat"}.get(m[1], "cy"), pattern.pattern)

    def ask(token):
        url = f"{guarded.http_url}/api/v1{path}?query=x&tags=x"
        return http(
            url, method, None if method == "GET" else BODY, guarded.secrets.get(token, token)
        )

    if handler.__name__ == "healthcheck":
        assert ask(None) == (200, {"data": None, "errno": 0, "errmsg": ""})
        return
    guarded.owner.scope("cy", "default", "shop").add_entry("a", "b", "confidential")
    assert [ask(token)[0] for token in (None, "mg_wrong", "bo")] == [401, 401, 403]
    assert ask("read")[0] == (200 if method == "GET" else 403)
    assert "cy" not in str(ask("foreign")) and (
        "cy" not in path or ask("foreign")[1]["errno"] == 404
    )


def test_the_http_port_checks_host_and_origin_and_metrics_need_a_token(guarded):
    url, token = f"{guarded.http_url}/metrics", guarded.secrets["read"]
    assert [http(url)[0], http(url, token=token)[0]] == [401, 200]
    for header in ({"Host": "page.example"}, {"Origin": "http://page.example"}, {"Origin": "null"}):
        assert http(url, token=token, **header)[0] == 403


def test_mcp_over_http_acts_with_each_callers_token(guarded):
    async def remember(url, token):
        headers = {"Authorization": f"Bearer {guarded.secrets[token]}"}
        async with (
            httpx2.AsyncClient(headers=headers) as session,
            Client(streamable_http_client(url, http_client=session)) as client,
        ):
            written = await client.call_tool("remember", {"content": "x"})
            return written.is_error, (await client.call_tool("list_memories", {})).is_error

    with over_http(["-m", "memgrpc", "mcp", f"--data={guarded.data}", "--namespace=shop"]) as url:
        assert http(url, "POST", {})[0] == http(url, "POST", {}, "mg_wrong")[0] == 401
        found = [asyncio.run(remember(url, token)) for token in ("write", "read", "foreign")]
    assert found == [(False, False), (True, False), (True, True)]


def test_no_file_or_log_holds_a_secret_and_the_log_no_content(guarded):
    with guarded.as_("read") as client:
        assert client.scope("ana", "m").search("confidential")
    files = b"".join(path.read_bytes() for path in guarded.data.rglob("*") if path.is_file())
    assert "SearchMemories OK" in guarded.log and "confidential" not in guarded.log
    assert not [s for s in guarded.secrets.values() if s in guarded.log or s.encode() in files]


def test_tokens_are_made_and_revoked_from_the_command_line_with_no_restart(tmp_path):
    with Server(tmp_path, embedder="none") as server:
        assert memgrpc.connect(server.address, "anything").health().status == "healthy"
        anybody = server.client.scope("ana", "m")
        assert anybody.stats().count == 0
        secret = run("token", "create", "--level=write", "--name=ci", "--data", tmp_path).stdout
        for _ in range(2):
            with pytest.raises(Unauthenticated):
                anybody.stats()
        ana = memgrpc.connect(server.address, secret).scope("ana", "m")
        memory = ana.remember("x")
        (token_id,) = re.findall(r"ci-\w+", run("token", "list", "--data", tmp_path).stdout)
        assert memory.writer == token_id
        changes = run("audit", "--user=ana", "--data", tmp_path).stdout
        assert f"{token_id}  default/ana/m  CreateMemory create memory {memory.id}" in changes
        run("token", "revoke", token_id, "--data", tmp_path)
        for refused in (ana.stats, server.client.health):  # the last token's end opens nothing
            with pytest.raises(Unauthenticated):
                refused()


def test_the_rate_limit_is_for_each_token(tmp_path):
    with Server(tmp_path, embedder="none", rate_limit=0.001) as server:
        with connect_local(tmp_path) as owner:
            made = [owner.create_token("read").secret for _ in range(2)]
        for secret in made:
            client = memgrpc.connect(server.address, secret, retry_seconds=0)
            client.health()
            with pytest.raises(errors.ResourceExhausted, match="rate_limit"):
                client.health()


@pytest.mark.parametrize("mutual", [False, True])
def test_tls_on_both_ports(tmp_path, mutual):
    authority, stranger = trustme.CA(), trustme.CA()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca")
    for name, issuer in {"server": authority, "client": authority, "stranger": stranger}.items():
        pem = issuer.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
        pem.write_to_path(tmp_path / name)
    files = {"tls_cert": tmp_path / "server", "tls_key": tmp_path / "server"}
    files |= {"tls_client_ca": ca} if mutual else {}

    def reaches(**tls):
        context = ssl.create_default_context(cafile=tls.get("ca_file"))
        if "cert_file" in tls:
            context.load_cert_chain(tls["cert_file"])
        try:
            by_http = http(f"{server.http_url}/healthz", context=context)[0] == 200
        except OSError:
            by_http = False
        try:
            by_grpc = bool(memgrpc.connect(server.address, retry_seconds=0, **tls).health())
        except errors.Unavailable:
            by_grpc = False
        assert by_http == by_grpc
        return by_grpc

    async def health(**tls):
        async with memgrpc.connect_async(f"tls://{server.address}", **tls) as client:
            return (await client.health()).status

    own, other = (
        {"cert_file": p, "key_file": p} for p in (tmp_path / "client", tmp_path / "stranger")
    )
    with Server(tmp_path / "data", embedder="none", http="127.0.0.1:0", **files) as server:
        assert not reaches() and reaches(ca_file=ca, **own)
        assert reaches(ca_file=ca) != mutual and reaches(ca_file=ca, **other) != mutual
        assert asyncio.run(health(ca_file=ca, **own)) == "healthy"
    refused = run(
        "serve",
        "--data",
        tmp_path / "data",
        "--embedder=none",
        "--listen=127.0.0.1:0",
        f"--tls-cert={ca}",
        f"--tls-key={ca}",
        status=2,
    )
    assert "not a PEM certificate and its key" in refused.stderr


def test_only_a_token_or_the_setting_allows_listening_beyond_loopback(offline):
    assert not app_of(offline).pipeline.may_listen_remotely
    offline.revoke_token(offline.create_token("read").id)
    assert app_of(offline).pipeline.may_listen_remotely
