"""Commands wrapped in Lua scripts."""

CALL = "return redis.pcall(unpack(ARGV))"


def stopped_after(commands):
    """A script that runs them, and then passes its memory limit, so that it is undone."""
    script = """local at = 1
        while at <= #ARGV do
            redis.pcall(unpack(ARGV, at + 1, at + ARGV[at]))
            at = at + ARGV[at] + 1
        end
        return ('x'):rep(2^30)"""
    words = [word for command in commands for word in (len(command), *command)]
    return ["EVAL", script, 0, *words]
