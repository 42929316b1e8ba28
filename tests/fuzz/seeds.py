"""Writes the first inputs and the dictionary of each fuzz target: seeds.py FOLDER.

session.h and files.h say what an input means, and src/disk/format/ what the files hold.
"""

import shlex
import struct
import sys
from pathlib import Path

HEADER, FRAME, RAW, FLIP, CUT, NOTE = range(6)
TICK = "\xff"
IN_PIECES, MEMORY_LIMIT, FLUSH_FAILS, PASSWORD = "\x02", "\x20", "\x40", "\x80"
NUMERIC_KEYS = "\x10"
LARGEST = 2**63 - 1

NATIVE = [
    "set 1-1 5;inc 1-2;dec 1-3 -7;get 1-1;\r\nget 1\ninc 1-1-1\nflush\nstats\n",
    f"set 2 {LARGEST};inc 2;dec 3 {LARGEST};sum *;inc 18446744073709551615-0\n",
    "echo 7;atleast 1 0;below 1 5;once 2-1 1;inc 1\nonce 2-1;inc 1\n" + TICK + "get 2-1\n",
    "inc 1-1-1;inc 1-2-1;expire 1-1 1;expire 1 2;ttl 1\n" + TICK + "keep 1;count 1\n" + TICK,
    "inc 1-1-4;inc 1-2-4;inc 1-3\nlist 1-*-2..9 5 1-1;group 1 2;top * 3 1;del 1-1..2 1;del *\n",
    "".join(f"inc {i % 3}-{i * i}\n" for i in range(150)),
    "inc " + "-".join("1" * 16) + "\nget " + "1" * 1100 + "\nget 1\n",
    'inc "a"-1-"/b";inc "a"-"1"-"";inc "\\x00\\xFF;="\nlist *;group "a" 3;get "b"\nflush\n',
    'inc 1-"a";inc 1-"ab";inc 1-2\nsum 1-"a"*;top *-"a".."b" 2;list 1 1\ndel 1-""* 1\n'
    'inc 1-"c";list 1 9 1-"a"\n',
    'once "a"-"b" 1;inc "b"-"a";expire "b" 2\n' + TICK + 'inc "c"-"a"\n' + TICK + "list *\n",
    "".join(f'inc "n{i % 3}"-"{i * i}x"\n' for i in range(90)) + 'del "n1"\n',
    'get "' + "a" * 1000 + '"\nget "a\nget "\\q"\nsum "b".."a"\n',
    'max 1-"a" 5;min 1-2 -5;max 1 0\ndistinct 1 2;rank 1 2 "a";rank * 1 9\n',
    'see 4-1 "a";see 4-1 7;see 4-"b" 7\nuniques 4;uniques * 2;sketch 4-*;sum 4;list 4\n'
    'set 4-1-"\\x00hll"-9 -1;uniques 4;see 4 1;del 4-1\n',
    "".join(f"see 4-{i % 2} {i};" for i in range(80)) + "uniques 4 2\n",
    'rate "r" 3 2;rate "r" 3 2 2;rate "r" 3 2\n' + TICK + 'rate "r" 7 1 0;inc "r";rate "r" 9 9\n',
    f'inc 1-1;below 1-* 2;atleast 1-0..5 1;inc 1-"a";below 1-""* 1\nrate 2 {LARGEST} 4294967295\n',
    f"add 1-1 0.1;put 1-2 -2.000000000000000001;inc 1-1;max 1-3 0.5;add 2 {LARGEST};add 2 0.5\n"
    "sum 1;below 1-* 0.25;top 1 2 2 1;group 1 2\nadd 1 .5\nflush\n",
    'inc 1-1;inc 1-"a";index 1;index 1 2;indexed 1;unindex 1;expire 1-1 1\n' + TICK + "del 1-*\n",
    "".join(f"inc 1-{i};" + "\n" * (i % 90 == 0) for i in range(10, 275))
    + 'index 1;add 1-"a" 0.5;top 1 2 3 99;rank 1 2 20;del 1-0..99;sum 1\n',
    "x" * 1100 + " HTTP/" + "1" * 30 + "\nget 1\n",
    "POST / HTTP/1.1\r\nHost: a\r\n\r\ninc 1\n",
]

REDIS = [
    ["SET 1-{1} 5 EX 1", "INCRBY 1-1 7", "decr 2", "DECRBY 2 -3", TICK, "MGET 1-1 2", "GET 1"],
    ["SETEX 1 2 3", "PSETEX 2 5 1", "SETNX 3 1", "SET 3 4 NX PX 9", "SET 1 2 KEEPTTL", "PTTL 1"],
    ["INCR 1", "EXPIRE 1 5 NX", "PEXPIRE 1 -1", "TTL 1", "PERSIST 1", "EXISTS 1 2", "UNLINK 1"],
    ["MULTI", "INCR 1", "EVAL 'once 1;inc 2' 1 1", "DEL 1 2", "INFO", "ECHO a", "EXEC", "DBSIZE"],
    ["MULTI", "SAVE", "EXEC", "MULTI", "PING", "DISCARD", "SAVE", "EVAL 'inc 1;flush;list *' 0"],
    ["HELLO 3 AUTH default secret SETNAME a", "CLIENT SETINFO a b", "SELECT 0", "GET 9", "QUIT"],
    ["INCR user:1", "SET user:1:timer 5 EX 1", "INCR user:01", TICK, "DEL user:1: a:b:c:d:e"],
    ["""EVAL 'see "a" 1;uniques *;rate "b" 2 1;top "a"* 1' 1 a""", "EVAL 'max 1 2;rank * 1 1' 0"],
    ["EVAL 'add $1-$2 $3;sum $1*;top $1-$2..$2 2 $2;see 4 $1;inc $4' 1 k a 7 0.5"],
    ["ZADD z 1 a 2.5 b 2.5 10 -1e-7 :", "ZINCRBY z 0.1 a", "ZADD z XX GT CH INCR 1 b",
     "ZREVRANK z a WITHSCORE", "ZMSCORE z a x", "ZRANGE z (1 +inf BYSCORE LIMIT 1 2 WITHSCORES",
     "ZCOUNT z -inf 2", "ZSCAN z 0", "HGET z a"],
    ["ZADD z " + " ".join(f"{i % 7} {i}" for i in range(140)), "EXPIRE z 1",
     "ZUNIONSTORE y 2 z z WEIGHTS 0.5 -2 AGGREGATE MIN", "ZREMRANGEBYRANK y 1 -2", "ZPOPMAX z 3",
     "ZREMRANGEBYSCORE z 1 (4", "ZREM y 0", TICK, "ZREVRANGEBYSCORE y 9 -9"],
    ["ZADD z 9e18 a 1 b", "MULTI", "ZPOPMIN z", "INCRBYFLOAT f 0x1p-3", "HINCRBYFLOAT h f 1e-19",
     "ZUNIONSTORE z 2 z z", "EXEC", "INCR f", "SET f 2.5 GET", "ZREVRANGE z 0 -1"],
    ["EVAL 'below $1-* $2;add $1-$3 $4;top $1 2;list $1' 1 k usage 100 /a 0.000123",
     "EVAL_RO 'get $2' 0 a", "EVAL '#!lua flags=no-writes' 0", "CLUSTER NODES"],
    ["CONFIG GET save", "CONFIG GET appendonly", "SCAN 0", "KEYS *", "EVALSHA a 0", "SCRIPT"],
    ["HSET h a 1 : 2 7 3", "HINCRBY h b 5", "HMGET h a x", "EXPIRE h 1", "HGETALL h", "HDEL h a 7",
     "HSETNX 1-2 a 1", "HLEN 1-2", "SET 1-2 1 GET", "SET h 1 KEEPTTL", TICK, "HVALS h", "TYPE h"],
    ["HSET h a 1 b 2", "HEXPIRE h 1 NX FIELDS 2 a b", "HTTL h FIELDS 1 a", "HPERSIST h FIELDS 1 b",
     TICK, "HPEXPIREAT h 1 FIELDS 1 b", "ZADD h 1 a"],
    ["PFADD u a 7", "PFADD u:1", "PFMERGE v u u:1", "PFCOUNT u v", "HGET u a", "GETDEL u", "DEL v"],
    ["MSET a 1 a: 2 1 3", "MSET 2 1 2:3 1", "MSETNX b 1 a 1", "GETSET a 5", "GETEX a EXAT 1",
     "EXPIREAT a: 1800000001 LT", "PEXPIRETIME a:", "INCR " + ":" * 14, "KEYS [^b-a]\\\\**"],
    ["INCR a:1", "SELECT 1", "HSET a : 1", "MULTI", "SELECT 0", "FLUSHDB", "INCR a:1", "KEYS a:*",
     "EXEC", "DBSIZE", "FLUSHALL ASYNC", "TIME", "COMMAND INFO get"],
    ["MSET a:1 1 a:2 2 b 3", "HSET h a 1", "SCAN 0 COUNT 1 MATCH a:* TYPE string", "HSCAN h 0",
     "INFO all", "CLIENT LIST", "CLIENT KILL TYPE normal SKIPME no", "SLOWLOG GET"],
    ["""EVAL "return {redis.call(unpack(ARGV)), KEYS[1] .. 6 / 2, {err = 'a'}}" 1 k HSET k a 1""",
     """EVAL "redis.setresp(3) return redis.pcall(unpack(ARGV))" 0 HGETALL k"""],
    ["HSET h a 1 b 2", "EXPIRE h 1", "SCRIPT LOAD 'return 1'",
     """EVAL "redis.call(unpack(ARGV)) return ('x'):rep(2^30)" 0 SET h 1 PX 5""", TICK, "TTL h"],
]

# Pieces of the native protocol, which EVAL carries too.
WORDS = [
    "get ", "set ", "inc ", "dec ", "max ", "min ", "sum ", "count ", "list ", "group ", "top ",
    "rank ", "distinct ", "del ", "see ", "uniques ", "sketch ", "atleast ", "below ", "once ",
    "rate ", "expire ", "ttl ", "keep ", "echo ", "flush", "stats", "-*", "..", '-"a"', '""', '"*',
    '".."', r"\x22", r'-"\x00hll"-2047', '"042"', str(LARGEST), str(2**64 - 1), "4294967295",
    "add ", "put ", "index ", "unindex ", "indexed ", " -0.5", ".000000000000000001", "$1",
]
TEXTS = ["\0hll"]  # names that mean something in a file


def dictionary(words: list[str]) -> str:
    """In libFuzzer's format."""
    return "".join('"' + "".join(rf"\x{ord(byte):02x}" for byte in word) + '"\n' for word in words)


def resp(command: str) -> str:
    if command == TICK:
        return TICK
    words = shlex.split(command)
    return f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)


def conversations(texts: list[str], login: str) -> list[bytes]:
    openings = [IN_PIECES, NUMERIC_KEYS, MEMORY_LIMIT, FLUSH_FAILS, PASSWORD + login]
    return [(opening + each).encode("latin-1") for each in texts for opening in openings]


def numbers(*values: int) -> bytes:
    def encode(value: int) -> bytes:
        more = ((value | 1).bit_length() - 1) // 7
        if more > 7:
            return b"\0" + value.to_bytes(8, "little")
        return ((2 * value + 1) << more).to_bytes(more + 1, "little")

    return b"".join(map(encode, values))


def text(name: bytes) -> bytes:
    return numbers(len(name)) + name


def shape(levels: str) -> int:
    """Of a key that is spelled with N for a name and 1 for a number."""
    return len(levels) + sum(256 << depth for depth, kind in enumerate(levels) if kind == "N")


def step(action: int, number: int = 0, data: bytes = b"") -> bytes:
    return struct.pack("<BHH", action, number, len(data)) + data


def with_damage(files: list[bytes]) -> list[bytes]:
    endings = [b"", step(FLIP, 30), step(CUT, 10), step(RAW, 0, bytes(40))]
    return [file + ending for file in files for ending in endings]


def snapshots() -> list[bytes]:
    def header(counters: int) -> bytes:
        return step(HEADER, 0, struct.pack("<7Q", 0, 0, 0, 0, 0, 0, counters))

    dense = numbers(256, 2, 0, 2, 0, 1, 9, 0, 9, 2**63)
    uneven = (numbers(3, 3, 1, 0) + bytes([2, 3, 3]) + numbers(0, 2, 1, 0) + bytes([1, 2, 2])
              + numbers(1, 0) + bytes([0, 5, 9]) + numbers(2, 2**63 - 9) + bytes(range(6)))
    deadlines = numbers(2, 1, 0, 1, 9, 1, 9, 2**63 + 1000)
    names = numbers(3, 3, 0) + text(b"a") + numbers(1) + text(b"") + numbers(1) + text(b"\0hll")
    named = numbers(3, 2, 0, shape("1N"), 0, 5, 65, 0, 0, 2**63 + 1)
    decimals = numbers(2, 2 + 256 * 3, 0, 2, 0, 5, 65, 0, 0, 2**63, 65, 250)
    mark = numbers(1, 1, 0, 1, 0, 5, 0, 2**63 + 2)
    end = step(FRAME, 0, numbers(2))
    return with_damage([
        header(0) + end,
        header(259) + step(FRAME, 256, numbers(0) + dense) + step(FRAME, 3, numbers(0) + uneven)
        + step(FRAME, 2, numbers(1) + deadlines) + end,
        header(3) + step(FRAME, 3, names) + step(FRAME, 3, numbers(0) + named) + end,
        header(2) + step(FRAME, 0, numbers(6, 1)) + step(FRAME, 2, numbers(0) + decimals)
        + step(FRAME, 1, numbers(7) + mark) + end,
        step(RAW, 0, b"MCRDATA\n\1" + bytes(90)),
    ])


def journals() -> list[bytes]:
    sets = step(FRAME, 1024, numbers(16, 1, 7, 10) + numbers(24, 2, 1, 1, 3) + numbers(8, 9, 1))
    removal = step(FRAME, 1050, numbers(17, 1, 10, 1, 200, 100))
    expiry = step(FRAME, 1080, numbers(10, 2, 1500) + numbers(3, 2500))
    named = step(FRAME, 1024, b"".join([
        numbers(8 * shape("NN") + 4, 0, 1, 10) + text(b"a") + text(b"b"),
        numbers(8 * shape("N1") + 4, 0, 7, 2) + text(b"a"),
        numbers(8 * shape("NN"), 0, 1, 12) + numbers(8 * shape("N") + 2, 0, 1500),
        numbers(8 * shape("1N") + 5, 0, 0, 2**64 - 1, 2**64 - 1, 1, 1, 1) + text(b"b") + numbers(0),
    ]))
    decimals = step(FRAME, 1024, b"".join([
        numbers(8 * 2 + 3, 1, 7, 10, 32 * 25 + 2) + numbers(8 + 6, 1, 1) + numbers(2, 1),
        numbers(8 * shape("1N") + 7, 1, 0, 1, 0, 10**18 - 1) + text(b"a"),
    ]))
    return with_damage([
        step(HEADER) + decimals + step(NOTE, 1024),
        step(HEADER) + named + step(NOTE, 1024),
        step(HEADER) + sets + removal + expiry + step(NOTE, 1100),
        step(HEADER) + sets + step(HEADER) + removal + expiry,
        step(HEADER, 255) + sets + step(HEADER) + expiry,
        step(RAW, 0, b"MCRJRNL\n\1" + bytes(90)),
    ])


def main(folder: Path) -> None:
    arrays = ["".join(map(resp, commands)) for commands in REDIS]
    inline = ["\r\n".join(commands) + "\n" for commands in REDIS]
    seeds = {
        "native": conversations(NATIVE, "auth secret\n"),
        "redis": conversations(arrays + inline + NATIVE[-1:], resp("AUTH secret")),
        "snapshot": snapshots(),
        "journal": journals(),
    }
    for target, inputs in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        words = WORDS if target in ("native", "redis") else TEXTS
        (folder / f"{target}.dict").write_text(dictionary(words))
        for number, data in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
