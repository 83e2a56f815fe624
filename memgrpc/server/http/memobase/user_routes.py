"""The routes for the project, users, blobs and the buffer."""

import json
import uuid
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from memgrpc import times
from memgrpc.client.values import build, optional_json, timestamp, to_json
from memgrpc.errors import Unavailable, invalid, quoted
from memgrpc.server.http.memobase.request import Request, route
from memgrpc.server.http.rest import Malformed, iso, objects, typed
from memgrpc.text.dates import stated_time
from memgrpc.v1 import profile_pb2 as pb
from memgrpc.v1.conversation_pb2 import Message

_TYPES = ("chat", "summary", "doc", "code", "image", "transcript")
_STATES = {
    "processing": pb.JOB_STATE_RUNNING,
    "done": pb.JOB_STATE_SUCCEEDED,
    "failed": pb.JOB_STATE_FAILED,
}


@route("GET", "/healthcheck")
def healthcheck(request: Request) -> None:
    if request.write_failure:
        raise Unavailable("the store cannot be written")


@route("GET", "/project/profile_config")
def get_config(request: Request) -> Any:
    return {"profile_config": request.call(pb.GetProfileConfigRequest).yaml}


@route("POST", "/project/profile_config")
def set_config(request: Request) -> None:
    text = typed("profile_config", request.body().get("profile_config"), str)
    request.call(pb.SetProfileConfigRequest, yaml=text)


@route("GET", "/project/billing")
def billing(request: Request) -> Any:
    days = request.call(pb.GetUsageRequest, days=datetime.now(UTC).day).days
    spent = sum(day.input_tokens + day.output_tokens for day in days)
    return {"token_left": None, "next_refill_at": None, "project_token_cost_month": spent}


@route("GET", "/project/usage")
def usage(request: Request) -> Any:
    return [
        {
            "date": day.date,
            "total_insert": day.insert_count,
            "total_success_insert": day.insert_count,
            "total_input_token": day.input_tokens,
            "total_output_token": day.output_tokens,
        }
        for day in request.call(pb.GetUsageRequest, days=request.count("last_days", 7)).days
    ]


@route("GET", "/project/users")
def list_users(request: Request) -> Any:
    found = request.every(
        "users", pb.ListUsersRequest, model_id=request.model_id, search=request.text("search")
    )
    users = [
        _user(user) | {"profile_count": user.entry_count, "event_count": user.event_count}
        for user in found
    ]
    order, offset = request.text("order_by", "updated_at"), request.count("offset", 0)
    if order not in ("updated_at", "profile_count", "event_count"):
        raise Malformed("order_by must be updated_at, profile_count or event_count")
    users.sort(key=lambda user: user[order], reverse=request.flag("order_desc", True))
    return {"users": users[offset : offset + request.count("limit", 10)], "count": len(users)}


@route("POST", "/users")
def add_user(request: Request) -> Any:
    body = request.body()
    user_id = typed("id", body.get("id"), str, "") or str(uuid.uuid4())
    request.call(
        pb.CreateUserRequest,
        scope=request.scope(user_id),
        data_json=optional_json("data", body.get("data")),
    )
    return {"id": user_id}


@route("GET", "/users/{user}")
def get_user(request: Request) -> Any:
    return _user(request.for_user(pb.GetUserRequest).user)


@route("PUT", "/users/{user}")
def update_user(request: Request) -> Any:
    body = request.body()
    data = body["data"] if body.keys() == {"data"} else body
    request.for_user(pb.UpdateUserRequest, data_json=optional_json("data", data))
    return {"id": request.path["user"]}


@route("DELETE", "/users/{user}")
def delete_user(request: Request) -> None:
    request.for_user(pb.DeleteUserRequest)


@route("POST", "/blobs/insert/{user}")
def insert(request: Request) -> Any:
    body, wait = request.body(), request.flag("wait_process")
    kind, data = (
        _checked_type(body.get("blob_type")),
        typed("blob_data", body.get("blob_data"), dict),
    )
    messages = objects("messages", data.get("messages")) if kind == "chat" else []
    blob = build(
        pb.Blob,
        type=kind,
        messages=[_message(request, message) for message in messages],
        summary=data.get("summary") if kind == "summary" else None,
        data_json=to_json("blob_data", data),
        metadata_json=optional_json("fields", body.get("fields")),
    )
    reply = request.for_user(pb.InsertBlobRequest, blob=blob)
    return {"id": reply.blob_id, "chat_results": _results(request, reply.job_id) if wait else []}


@route("GET", "/blobs/{user}/{blob}")
def get_blob(request: Request) -> Any:
    blob = request.for_user(pb.GetBlobRequest, blob_id=request.path["blob"]).blob
    messages = [
        {"role": m.role, "content": m.content, "alias": m.speaker or None} for m in blob.messages
    ]
    typed_data = {"messages": messages} if messages else {"summary": blob.summary}
    return {
        "blob_type": blob.type,
        "blob_data": json.loads(blob.data_json) if blob.data_json else typed_data,
        "fields": json.loads(blob.metadata_json or "null"),
        "created_at": iso(blob.create_time),
        "updated_at": iso(blob.create_time),
    }


@route("DELETE", "/blobs/{user}/{blob}")
def delete_blob(request: Request) -> None:
    request.for_user(pb.DeleteBlobRequest, blob_id=request.path["blob"])


@route("GET", "/users/blobs/{user}/{type}")
def list_blobs(request: Request) -> Any:
    page, size = request.count("page", 0), request.count("page_size", 10)
    blobs = request.every(
        "blobs",
        pb.ListBlobsRequest,
        scope=request.scope(),
        type=_checked_type(request.path["type"]),
    )
    return {"ids": [blob.id for blob in islice(blobs, page * size, (page + 1) * size)]}


@route("POST", "/users/buffer/{user}/{type}")
def flush(request: Request) -> Any:
    wait = request.flag("wait_process")
    if _checked_type(request.path["type"]) not in ("chat", "summary"):
        request.scope()  # the user must exist
        return []  # no other type is buffered, so nothing waits
    job_id = request.for_user(pb.FlushBufferRequest).job_id
    return None if job_id and not wait else _results(request, job_id)


@route("GET", "/users/buffer/capacity/{user}/{type}")
def buffered(request: Request) -> Any:
    kind, status = _checked_type(request.path["type"]), request.text("status", "processing")
    if status not in ("idle", *_STATES):
        raise Malformed("status must be idle, processing, done or failed")
    buffer = request.for_user(pb.GetBufferRequest)
    blobs = [blob for blob in buffer.blobs if not blob.job_id]
    if status != "idle":
        blobs = [blob for job in buffer.jobs if job.state == _STATES[status] for blob in job.blobs]
    if status == "failed":  # those that no later job has seen through
        left = {blob.id for blob in buffer.blobs}
        blobs = [blob for blob in blobs if blob.id in left]
    return {"ids": list(dict.fromkeys(blob.id for blob in blobs if blob.type == kind))}


def _user(user: pb.User) -> dict[str, Any]:
    return {
        "id": user.scope.user_id,
        "data": json.loads(user.data_json or "null"),
        "created_at": iso(user.create_time),
        "updated_at": iso(user.update_time),
    }


def _checked_type(kind: Any) -> str:
    if kind not in _TYPES:
        raise Malformed(f"blob_type must be one of {', '.join(_TYPES)}")
    return str(kind)


def _message(request: Request, given: dict[str, Any]) -> Message:
    written, when = given.get("created_at"), None
    if written:
        moment = stated_time(written, times.zone_named("time_zone", request.settings.time_zone))
        if moment is None:
            raise invalid("created_at", f"{quoted(written)} is not one clear date; use ISO 8601")
        when = timestamp("created_at", times.to_datetime(moment))
    return build(
        Message,
        role=given.get("role"),
        content=given.get("content"),
        speaker=given.get("alias"),
        event_time=when,
    )


def _results(request: Request, job_id: str) -> list[Any]:
    if not job_id:
        return []
    job = request.for_user(pb.GetJobRequest, job_id=job_id, wait=True).job
    if job.state == pb.JOB_STATE_FAILED:
        raise Unavailable(f"the flush failed, and the chats stay buffered: {job.reason}")
    return [
        {
            "event_id": job.event_ids[-1] if job.event_ids else None,
            "add_profiles": list(job.added_entry_ids),
            "update_profiles": list(job.updated_entry_ids),
            "delete_profiles": [],
        }
    ]
