"""Usage: python_limits.py PORT. The fixed window of the `limits` package."""

import json
import sys

from limits import parse, storage, strategies

store = storage.storage_from_string(f"redis://127.0.0.1:{sys.argv[1]}")
limiter = strategies.FixedWindowRateLimiter(store)
limit = parse("2/hour")

seen = {"hits": [limiter.hit(limit, "api", "key0") for _ in range(5)]}
limiter.hit(limit, "api", "key1")
seen["left"] = [limiter.get_window_stats(limit, "api", key)[1] for key in ["key0", "key1", "key2"]]
limiter.clear(limit, "api", "key0")
seen["after_clear"] = limiter.hit(limit, "api", "key0")
seen["reset"] = store.reset()
seen["after_reset"] = limiter.hit(limit, "api", "key1", cost=2)
print(json.dumps(seen))
