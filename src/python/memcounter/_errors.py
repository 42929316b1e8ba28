"""What a failed request raises."""

import re

_CAUSES = {
    "I": "the key is a branch, lies under a counter, or holds another kind of thing",
    "O": "the result does not fit a counter",
    "B": "the query is too big for one request",
    "EAU": "the password is wrong or missing",
    "EIN": "the daemon lacks memory, disk space, connections or replicas; its log says which",
    "ERO": "the daemon is a replica or is frozen, or this password can only read",
    "ETL": "the request is too long; split the batch",
}
_LOST_PLACE = "the daemon no longer knows where the last page ended; start again"
_UNPARSED = "the daemon cannot parse the request; is it older than this client?"

# The replies, native or from a Redis port, that show that a request did not run.
_is_refusal = re.compile(
    r"(-(ERR )?)?E(AU|IN|RO|BC|CS|BS|IS|TL)\b(?!;)|-ERR (Connection refused|a routing key)"
    r"|-(NOAUTH|NOPERM|READONLY|OOM|MISCONF|LOADING|MASTERDOWN|NOREPLICAS)\b"
).match
# A rate with a cost of 0 only reads.
_is_write = re.compile(
    r"(set|inc|dec|add|put|max|min|see|del|once|rate(?!.* 0$)|expire|keep|index|unindex) "
).match


class RequestError(Exception):
    """A request failed. The client never sends one again by itself.

    `may_have_been_applied` is false only when it is certain that nothing changed. `code` is the
    daemon's letter or error, such as "I" or "ERO", and None if the daemon gave no answer.
    """

    def __init__(self, reason: str, may_have_been_applied: bool, code: str | None = None) -> None:
        super().__init__(reason, may_have_been_applied, code)
        self.reason = reason
        self.may_have_been_applied = may_have_been_applied
        self.code = code

    def __str__(self) -> str:
        outcome = "it may have been" if self.may_have_been_applied else "nothing was"
        return f"{self.reason} ({outcome} applied)"


def failure(request: str, reply: str) -> RequestError:
    """Explains a reply that holds no result."""
    if re.match("-[A-Z]", reply):
        code = reply[1:].split()[0]
        return RequestError(f"the server answered {reply[1:]!r:.200}", not _is_refusal(reply), code)
    if _is_refusal(reply):
        return RequestError(f"{reply:.20}: {_CAUSES.get(reply[:3], _UNPARSED)}", False, reply[:3])
    answers = list(zip(request.split(";"), reply.split(";"), strict=False))
    wrote = any(_is_write(command) and not field.isalpha() for command, field in answers)
    for command, field in answers:
        if field in _CAUSES:
            cause = _LOST_PLACE if field == "I" and command.startswith("list ") else _CAUSES[field]
            return RequestError(f"{command!r:.200}: {cause}", wrote, field)
    return RequestError(f"unreadable reply {reply!r:.80}", True)


def broken(peer: str, cause: BaseException, sent: bool) -> RequestError:
    """For a call that got no reply."""
    if isinstance(cause, RequestError):
        return RequestError(f"{peer}: {cause.reason}", sent, cause.code)
    reason = "timed out" if isinstance(cause, TimeoutError) else str(cause) or repr(cause)
    error = RequestError(f"{peer}: {reason}", sent)
    error.__cause__ = cause
    return error


def crowded(peer: str, limit: int) -> RequestError:
    return RequestError(f"{peer}: {limit} calls are waiting already, which is max_pending", False)
