"""A plain RESP client that keeps the types of replies apart."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from support.client import Client


@dataclass
class Error:
    text: str


@dataclass
class Status:
    text: str


OK, QUEUED, PONG = Status("OK"), Status("QUEUED"), Status("PONG")
NULL3 = Status("the null of RESP3")


def encode(command):
    """A command is a list of words, or a line that is split as a shell would."""
    words = shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
    return f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)


class Resp(Client):
    def read(self):
        line = self.read_line()
        assert line.endswith("\r"), line
        kind, rest = line[0], line[1:-1]
        if kind in "+-":
            return Status(rest) if kind == "+" else Error(rest)
        if kind == "_":
            return NULL3
        if kind in "#,(":
            return Status(line)
        number = int(rest)
        if kind == ":":
            return number
        if kind == "*":
            return [self.read() for _ in range(number)]
        if kind == "~":
            return {self.read() for _ in range(number)}
        if kind == "%":
            return {self.read(): self.read() for _ in range(number)}
        assert kind in "$=", line
        if number == -1:
            return None
        string = self._input.read(number + 2).decode("latin-1")
        assert string[number:] == "\r\n"
        return string[:number] if kind == "$" else Status(f"={string[:number]}")

    def ask(self, request):
        self.send(encode(request))
        return self.read()

    def pipeline(self, requests):
        encoded = [encode(request) for request in requests]
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(self.send, "".join(encoded))
            replies = [self.read() for _ in encoded]
            sending.result()
        return replies

    def transaction(self, commands):
        """The reply to EXEC, after every command has been queued."""
        *opening, result = self.pipeline(["MULTI", *commands, "EXEC"])
        assert opening == [OK] + [QUEUED] * len(commands)
        return result
