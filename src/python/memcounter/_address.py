"""Where the daemon's native port is, and how a connection to it begins."""

import re
import ssl

from ._errors import failure

_ADDRESS = re.compile(
    r"(?P<scheme>tcp|tls)://(?P<host>\[[0-9a-f:.]+\]|[\w.-]+):(?P<port>[0-9]{1,5})"
    r"|unix://(?P<path>[^\0]+)",
    re.IGNORECASE,
)


class Address:
    def __init__(self, text: str, password: str | None, tls: ssl.SSLContext | None) -> None:
        parts = _ADDRESS.fullmatch(text)
        # The text is not shown, since it might be a URL with a password.
        if not parts or int(parts["port"] or 0) > 65535:
            raise ValueError("an address is tcp://HOST:PORT, tls://HOST:PORT or unix:///PATH")
        is_tls = (parts["scheme"] or "").lower() == "tls"
        if tls and not is_tls:
            raise ValueError(f"a TLS context is given, but {text} is not a tls:// address")
        if password is not None and not re.fullmatch(r"[^\r\n]+", password):
            raise ValueError("the password is empty or has a line break: strip it, or pass None")
        self.text = text
        self.path: str | None = parts["path"]
        self.host = (parts["host"] or "").strip("[]")
        self.port = int(parts["port"] or 0)
        self.tls = (tls or ssl.create_default_context()) if is_tls else None
        # Calls wait for its answer, so none goes to a wrong port or a daemon that turns us away.
        self.greeting = b"echo 1\n" if password is None else f"auth {password}\n".encode()

    def __str__(self) -> str:
        return self.text


def check_welcome(reply: str) -> None:
    if reply in ("EAU", "EIN"):
        raise failure("", reply)
    if reply != "1":
        raise ConnectionError(f"it answered {reply!r:.80}; is this the native port of memcounter?")


class Lines:
    """Cuts a stream into its lines, with one character for each byte."""

    def __init__(self) -> None:
        self._unfinished: list[str] = []

    def feed(self, data: bytes) -> list[str]:
        lines = data.decode("latin-1").split("\n")
        rest = lines.pop()
        if lines and self._unfinished:
            lines[0] = "".join([*self._unfinished, lines[0]])
            self._unfinished.clear()
        if rest:
            self._unfinished.append(rest)
        return lines
