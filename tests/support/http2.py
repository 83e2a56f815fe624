"""gRPC calls as bare HTTP/2 frames, for a caller that grpcio's client cannot play."""

import struct
from typing import Any

DATA, HEADERS, RESET, SETTINGS, PING, GO_AWAY, WINDOW = 0, 1, 3, 4, 6, 7, 8
END_STREAM = ACK = 1
FIRST_WINDOW = 65_535
HEAD = struct.Struct(">IBI")  # length and type, flags, stream
_END_HEADERS = 4
_WIDEST_WINDOW, _WINDOW_SETTING = 2**31 - 1, 4


def frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return HEAD.pack(len(payload) << 8 | kind, flags, stream) + payload


def greeting() -> bytes:
    """Opens a connection, and lets the server send 2 GiB on it."""
    return (
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
        + frame(SETTINGS, 0, 0, struct.pack(">HI", _WINDOW_SETTING, _WIDEST_WINDOW))
        + frame(WINDOW, 0, 0, struct.pack(">I", _WIDEST_WINDOW - FIRST_WINDOW))
    )


def headers(address: str, path: str) -> bytes:
    """In HPACK's plainest form, in which a name or a value may have 126 bytes."""
    fields = {":method": "POST", ":scheme": "http", ":path": path, ":authority": address}
    fields |= {"content-type": "application/grpc", "te": "trailers"}
    return b"".join(
        b"\0%c%b%c%b" % (len(name), name.encode(), len(value), value.encode())
        for name, value in fields.items()
    )


def body(request: Any) -> bytes:
    return struct.pack(">BI", 0, request.ByteSize()) + request.SerializeToString()


def call(stream: int, headers: bytes, body: bytes) -> bytes:
    return frame(HEADERS, _END_HEADERS, stream, headers) + frame(DATA, END_STREAM, stream, body)
