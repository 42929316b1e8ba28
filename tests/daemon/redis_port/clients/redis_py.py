"""Usage: redis_py.py PORT PASSWORD. Prints what test_clients.py expects of every client."""

import json
import sys

from redis import Redis

redis = Redis("127.0.0.1", int(sys.argv[1]), password=sys.argv[2], client_name="test",
              decode_responses=True)

print(json.dumps({
    "set": redis.set("1-{5}", 40, ex=900),
    "incr": redis.incrby("1-{5}", 2),
    "mget": redis.mget("1-{5}", "9"),
    "expires": redis.ttl("1-{5}") > 0,
    "pipeline": redis.pipeline(transaction=False).incr("2").incr("2").execute(),
    "multi": redis.pipeline().decr("3").exists("3").delete("2").execute(),
    "eval": redis.eval("once 4;once 4;inc 5", 1, "4"),
    "error": str(redis.pipeline(transaction=False).set("views", "many")
                 .execute(raise_on_error=False)[0]),
}))
