"""Counts the round trips between a node and its database."""

import socket
import threading
from contextlib import suppress
from typing import Any


class CountingRelay:
    """Passes connections on to a port, and counts the times that a client speaks after a reply."""

    def __init__(self, port: int) -> None:
        self._listener, self._target = socket.create_server(("127.0.0.1", 0)), port
        self.port, self.round_trips = self._listener.getsockname()[1], 0
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            server, answered = socket.create_connection(("127.0.0.1", self._target)), [True]
            for ends in ((client, server, True), (server, client, False)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._pass_on, args=(*ends, answered), daemon=True).start()

    def _pass_on(self, source: Any, target: Any, is_client: bool, answered: list[bool]) -> None:
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                self.round_trips += is_client and answered[0]
                answered[0] = not is_client
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)
