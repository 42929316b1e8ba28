"""Usage: django_cache.py PORT. Four processes count through django-redis."""

import json
import multiprocessing
import sys

from django.conf import settings
from django.core.cache import cache

settings.configure(CACHES={"default": {"BACKEND": "django_redis.cache.RedisCache",
                                       "LOCATION": f"redis://127.0.0.1:{sys.argv[1]}/1"}})


def count(_):
    cache.add("hits", 0, timeout=3600)
    for _ in range(1000):
        cache.incr("hits")


cache.set("old", 1)
cache.clear()
with multiprocessing.get_context("fork").Pool(4) as pool:
    pool.map(count, range(4))
cache.set_many({"day:1": 1, "day:2": 2, "week:1": 3})
print(json.dumps({"hits": cache.get("hits"), "deleted": cache.delete_pattern("day:*"),
                  "keys": sorted(cache.keys("*")), "expires": cache.ttl("hits") > 0}))
