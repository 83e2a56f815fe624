"""Addresses to listen on and connect to: HOST:PORT or unix:PATH."""

import ipaddress
from pathlib import Path

from memgrpc.errors import invalid, quoted

DEFAULT_ADDRESS = "127.0.0.1:50051"
LONGEST_SOCKET_PATH = 103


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


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
