"""A TCP relay in front of a real daemon, which can hold replies back and cut connections."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, target):
        self._target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.port = self._listener.getsockname()[1]
        self.url = f"tcp://127.0.0.1:{self.port}"
        self.reads = []  # what came from clients, in the pieces in which it came
        self.replying = threading.Event()
        self.replying.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", self._target))
                self._sockets += near, far
                for way in ((near, far, self.reads.append),
                            (far, near, lambda _: self.replying.wait())):
                    threading.Thread(target=self._copy, args=way, daemon=True).start()

    @staticmethod
    def _copy(source, target, on_data):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                on_data(data)
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def cut(self):
        """Ends the connections that are open, and loses the replies that were held."""
        for each in list(self._sockets):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self.replying.set()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()
        for each in self._listener, *self._sockets:
            each.close()
