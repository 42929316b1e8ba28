"""A client for the memcounter daemon. The manual is doc/python.md in its repository."""

from ._client import AsyncClient, Client
from ._commands import Command
from ._compound import Batch, Charge, Decision
from ._errors import RequestError
from ._syntax import Amount, Key, Level, Pattern, Value

__all__ = [
    "Amount",
    "AsyncClient",
    "Batch",
    "Charge",
    "Client",
    "Command",
    "Decision",
    "Key",
    "Level",
    "Pattern",
    "RequestError",
    "Value",
]
