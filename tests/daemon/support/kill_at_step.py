"""usage: kill_at_step.py N SCRIPT [ARGUMENT...]

Runs a Python script, and kills it once it has made N steps. A step is whatever changes something
outside the process: sending a request, writing rows to SQLite, or committing them.
"""

import functools
import itertools
import os
import runpy
import signal
import socket
import sqlite3
import sys

last_step = int(sys.argv.pop(1))
steps = itertools.count(1)


def as_step(method):
    def counted(*arguments):
        result = method(*arguments)
        if next(steps) == last_step:
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    return counted


class Connection(sqlite3.Connection):
    executemany = as_step(sqlite3.Connection.executemany)
    commit = as_step(sqlite3.Connection.commit)


socket.socket.sendall = as_step(socket.socket.sendall)
sqlite3.connect = functools.partial(sqlite3.connect, factory=Connection)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
