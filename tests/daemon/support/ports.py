"""Loopback ports that no other test can take."""

import socket


class Port:
    """Holds a port for a server, across its restarts too.

    The kernel gives a bound port to nobody else, yet lets a server that sets SO_REUSEADDR listen
    on it, since this socket never listens.
    """

    def __init__(self, host="127.0.0.1"):
        self._holder = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._holder.bind((host, 0))
        self.number = self._holder.getsockname()[1]

    def release(self):
        self._holder.close()
