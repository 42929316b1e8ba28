memcounter:
  listen: 127.0.0.1:11720
  redis: true
  # The default hash keeps neighbouring ids together; this one spreads them.
  hash: murmur
  # Only the levels in braces pick the shard: 1-{123} and 2-{123} share one.
  hash_tag: "{}"
  distribution: ketama
  # Never true: the keys of an ejected shard would start from 0 on another.
  auto_eject_hosts: false
  # When one request takes this many milliseconds, the proxy fails all that it has sent to that shard,
  # though the shard goes on to apply them. So it is above the two minutes that a query may take.
  # Give each client a timeout of its own.
  timeout: 150000
  # Each daemon's --redis address, or that of its HAProxy, with a weight and a name. Keys follow the
  # name, so a shard can move to another address. Changing a name, a weight or the number of servers
  # needs resharding.
  servers:
    - 127.0.0.1:11724:1 shard1
    - 127.0.0.1:11725:1 shard2
    - 127.0.0.1:11726:1 shard3
