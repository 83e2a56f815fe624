"""Every list that the API pages through, with a way to fill it."""

from memgrpc.descriptors import is_repeated
from memgrpc.v1 import (
    access_pb2,
    admin_pb2,
    conversation_pb2,
    memory_pb2,
    profile_pb2,
    transfer_pb2,
    workspace_pb2,
)

SCOPE = {"user_id": "ana", "model_id": "m"}
LISTS = {
    "memories": memory_pb2.ListMemoriesRequest(scope=SCOPE),
    "reminders": memory_pb2.ListRemindersRequest(scope=SCOPE),
    "versions": memory_pb2.ListMemoryVersionsRequest(scope=SCOPE, key="weight"),
    "messages": conversation_pb2.ListMessagesRequest(scope=SCOPE),
    "conversations": conversation_pb2.ListConversationsRequest(scope=SCOPE),
    "scopes": admin_pb2.ListScopesRequest(),
    "users": profile_pb2.ListUsersRequest(),
    "workspaces": workspace_pb2.ListWorkspacesRequest(),
    "files": workspace_pb2.ListFilesRequest(workspace={"name": "w0"}),
    "tokens": access_pb2.ListTokensRequest(),
    "audit": access_pb2.ListAuditEntriesRequest(),
    "export": transfer_pb2.ExportRecordsRequest(),
}


def fill_lists(client, numbers):
    """Adds one item to each list for each number."""
    ana = client.scope(**SCOPE)
    ana.remember_many({"content": f"note {n}", "due_time": "2020-01-01"} for n in numbers)
    ana.remember_many({"content": f"{n} kg", "key": "weight"} for n in numbers)
    turns = ({"role": "user", "content": "hi", "conversation_id": f"c{n}"} for n in numbers)
    client.import_records(transfer_pb2.Record(scope=SCOPE, message=turn) for turn in turns)
    for n in numbers:
        client.scope(f"u{n}", "m").create_user()
        client.call(workspace_pb2.AddWorkspaceRequest(workspace={"name": f"w{n}"}))
        client.create_token("read")
    for at in range(0, len(numbers), 1000):  # the most that one call takes
        client.push_files("w0", {f"{n}.md": "A note." for n in numbers[at : at + 1000]})


def walk(client, request, page_size):
    """Yields the items of all the pages."""
    asking = type(request)(page_size=page_size)
    asking.MergeFrom(request)
    while True:
        reply = client.call(asking)
        (field,) = (field for field in reply.DESCRIPTOR.fields if is_repeated(field))
        yield from getattr(reply, field.name)
        if not reply.next_page_token:
            return
        asking.page_token = reply.next_page_token
