"""Addresses to listen on and connect to: HOST:PORT or unix:PATH."""

import ipaddress
from pathlib import Path

from memgrpc.errors import invalid, quoted

DEFAULT_ADDRESS = "127.0.0.1:50051"
LONGEST_SOCKET_PATH = 103
NO_TOKEN = "none"  # on the private socket, a call with no bearer value at all is the owner's


def socket_path(address: str) -> Path | None:
    if not address.startswith("unix:"):
        return None
    return Path(address.removeprefix("unix:").removeprefix("//")).expanduser().absolute()


def host_and_port(
    field: str, address: str, forms: str = "HOST:PORT or unix:PATH"
) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65_535:
        raise invalid(field, f"is {quoted(address)}; it must be {forms}")
    return host, int(port)


def checked_listen_address(
    field: str, address: str, allow_remote: bool, forms: str = "HOST:PORT or unix:PATH"
) -> tuple[str, int]:
    host, port = host_and_port(field, address, forms)
    if not is_loopback(host) and not allow_remote:
        raise invalid(
            field,
            f"is {address}, where anyone who reaches the port could read every memory. "
            "Run `memgrpc token create` first, or use 127.0.0.1, or set allow_insecure_remote",
        )
    return host, port


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def bearer(authorization: str) -> str:
    """The secret in an Authorization header. mem0's clients name the scheme Token."""
    scheme, _, secret = authorization.strip().partition(" ")
    return secret.strip() if scheme.lower() in ("bearer", "token") else authorization
