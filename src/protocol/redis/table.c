/* Every Redis command of the port. */
#include "protocol/redis/handlers.h"

#define ANY MCR_REDIS_ANY_WORDS

/* A command's name and handler, and the fewest and the most words that follow its name. */
#define COMMAND(text, handler, min, max)                                                           \
    .name = (text), .run = mcr_redis_##handler, .words_min = (min), .words_max = (max)

/* Which of its words are keys, and the native command as which they are admitted. */
#define ON(which, op) .keys = MCR_REDIS_##which, .use = MCR_OP_##op

/* The function that declares them, if that takes more than ON says. */
#define BY(declarer) .declare = mcr_redis_declare_##declarer

/* For a hash's key, with FIELDS, a count and the fields at the end. */
#define ON_COUNTED_FIELDS(op) ON(KEY, op), BY(counted_fields)

/* Which of the words after its name, from 0, is the first value that it stores. */
#define VALUE(nth) .first_value = (nth)

#define MS MCR_REDIS_MILLISECONDS
#define AT MCR_REDIS_SINCE_1970

#define SORTED .is_on_sorted_set = true
#define BY_SCORE .is_by_score = true
#define DOWN .descends = true

#define RISKY MCR_REDIS_MAY_BE_REFUSED
#define PAGES MCR_REDIS_HAS_EFFECTS /* the daemon keeps its cursor */
#define SESSION (MCR_REDIS_CHANGES_SESSION | MCR_REDIS_NOT_IN_SCRIPT)
#define OPENING (SESSION | MCR_REDIS_BEFORE_AUTH | MCR_REDIS_NOT_IN_MULTI)
#define CONTROL (SESSION | MCR_REDIS_NEVER_QUEUED)
#define ADMIN (MCR_REDIS_ADMIN | MCR_REDIS_NOT_IN_SCRIPT)
#define EVAL BY(eval), .flags = MCR_REDIS_NOT_IN_SCRIPT

const struct mcr_redis_command mcr_redis_table[] = {
    {COMMAND("incr", incr, 1, 1), ON(KEY, SET)},
    {COMMAND("incrby", incr, 2, 2), ON(KEY, SET)},
    {COMMAND("decr", incr, 1, 1), ON(KEY, SET), .subtracts = true},
    {COMMAND("decrby", incr, 2, 2), ON(KEY, SET), .subtracts = true},
    {COMMAND("incrbyfloat", incrbyfloat, 2, 2), ON(KEY, SET), .flags = RISKY},
    {COMMAND("get", get, 1, 1), ON(KEY, GET)},
    {COMMAND("mget", mget, 1, ANY), ON(KEYS, GET)},
    {COMMAND("strlen", strlen, 1, 1), ON(KEY, GET)},
    {COMMAND("set", set, 2, ANY), ON(KEY, REPLACE), VALUE(1), BY(set)},
    {COMMAND("setex", setex, 3, 3), ON(KEY, REPLACE), VALUE(2), BY(set)},
    {COMMAND("psetex", setex, 3, 3), ON(KEY, REPLACE), VALUE(2), BY(set), .time_form = MS},
    {COMMAND("setnx", setnx, 2, 2), ON(KEY, SET), VALUE(1)},
    {COMMAND("mset", mset, 2, ANY), ON(KEYS_AND_VALUES, REPLACE), VALUE(1)},
    {COMMAND("msetnx", mset, 2, ANY), ON(KEYS_AND_VALUES, REPLACE), VALUE(1),
     .only_if_missing = true},
    {COMMAND("getset", getset, 2, 2), ON(KEY, REPLACE), VALUE(1)},
    {COMMAND("getdel", getdel, 1, 1), ON(KEY, REMOVE)},
    {COMMAND("getex", getex, 1, ANY), ON(KEY, RETIME)},
    {COMMAND("rename", rename, 2, 2), ON(KEYS, REPLACE), BY(rename), .flags = RISKY},
    {COMMAND("renamenx", rename, 2, 2), ON(KEYS, REPLACE), BY(rename), .flags = RISKY,
     .only_if_missing = true},

    {COMMAND("hincrby", hincrby, 3, 3), ON(FIELD, SET)},
    {COMMAND("hincrbyfloat", hincrbyfloat, 3, 3), ON(FIELD, SET), .flags = RISKY},
    {COMMAND("hget", hget, 2, 2), ON(FIELD, GET)},
    {COMMAND("hmget", hmget, 2, ANY), ON(FIELDS, GET)},
    {COMMAND("hexists", hexists, 2, 2), ON(FIELD, GET)},
    {COMMAND("hset", hset, 3, ANY), ON(FIELDS_AND_VALUES, SET), VALUE(2)},
    {COMMAND("hmset", hset, 3, ANY), ON(FIELDS_AND_VALUES, SET), VALUE(2), .answers_ok = true},
    {COMMAND("hsetnx", hsetnx, 3, 3), ON(FIELD, SET), VALUE(2)},
    {COMMAND("hdel", hdel, 2, ANY), ON(FIELDS, REMOVE)},
    {COMMAND("hlen", hlen, 1, 1), ON(KEY, GLANCE)},
    {COMMAND("hgetall", hgetall, 1, 1), ON(KEY, COUNT), .gives_fields = true, .gives_values = true},
    {COMMAND("hkeys", hgetall, 1, 1), ON(KEY, COUNT), .gives_fields = true},
    {COMMAND("hvals", hgetall, 1, 1), ON(KEY, COUNT), .gives_values = true},
    {COMMAND("hscan", hscan, 2, ANY), ON(KEY, COUNT), .flags = PAGES, .gives_fields = true,
     .gives_values = true},
    {COMMAND("hexpire", hexpire, 5, ANY), ON_COUNTED_FIELDS(RETIME)},
    {COMMAND("hpexpire", hexpire, 5, ANY), ON_COUNTED_FIELDS(RETIME), .time_form = MS},
    {COMMAND("hexpireat", hexpire, 5, ANY), ON_COUNTED_FIELDS(RETIME), .time_form = AT},
    {COMMAND("hpexpireat", hexpire, 5, ANY), ON_COUNTED_FIELDS(RETIME), .time_form = MS | AT},
    {COMMAND("hpersist", hpersist, 4, ANY), ON_COUNTED_FIELDS(KEEP)},
    {COMMAND("httl", httl, 4, ANY), ON_COUNTED_FIELDS(TTL)},
    {COMMAND("hpttl", httl, 4, ANY), ON_COUNTED_FIELDS(TTL), .time_form = MS},
    {COMMAND("hexpiretime", httl, 4, ANY), ON_COUNTED_FIELDS(TTL), .time_form = AT},
    {COMMAND("hpexpiretime", httl, 4, ANY), ON_COUNTED_FIELDS(TTL), .time_form = MS | AT},

    {COMMAND("zadd", zadd, 3, ANY), SORTED, ON(KEY, SET_MEMBER), BY(zadd), .flags = RISKY},
    {COMMAND("zincrby", zincrby, 3, 3), SORTED, ON(KEY, SET_MEMBER), BY(zincrby), .flags = RISKY},
    {COMMAND("zscore", hget, 2, 2), SORTED, ON(FIELD, GET)},
    {COMMAND("zmscore", hmget, 2, ANY), SORTED, ON(FIELDS, GET)},
    {COMMAND("zrem", hdel, 2, ANY), SORTED, ON(FIELDS, REMOVE)},
    {COMMAND("zcard", hlen, 1, 1), SORTED, ON(KEY, GLANCE)},
    {COMMAND("zscan", hscan, 2, ANY), SORTED, ON(KEY, COUNT), .flags = PAGES, .gives_fields = true,
     .gives_values = true},
    {COMMAND("zrank", zrank, 2, 3), SORTED, ON(FIELD, GLANCE)},
    {COMMAND("zrevrank", zrank, 2, 3), SORTED, ON(FIELD, GLANCE), DOWN},
    {COMMAND("zcount", zcount, 3, 3), SORTED, ON(KEY, GLANCE), BY_SCORE},
    {COMMAND("zrange", zrange, 3, ANY), SORTED, ON(KEY, COUNT), BY(zrange)},
    {COMMAND("zrevrange", zrange, 3, ANY), SORTED, ON(KEY, COUNT), BY(zrange), DOWN},
    {COMMAND("zrangebyscore", zrange, 3, ANY), SORTED, ON(KEY, COUNT), BY_SCORE},
    {COMMAND("zrevrangebyscore", zrange, 3, ANY), SORTED, ON(KEY, COUNT), BY_SCORE, DOWN},
    {COMMAND("zremrangebyrank", zremrange, 3, 3), SORTED, ON(KEY, REMOVE), BY(zremrange)},
    {COMMAND("zremrangebyscore", zremrange, 3, 3), SORTED, ON(KEY, REMOVE), BY(zremrange),
     BY_SCORE},
    {COMMAND("zpopmin", zpop, 1, ANY), SORTED, ON(KEY, REMOVE), BY(zremrange)},
    {COMMAND("zpopmax", zpop, 1, ANY), SORTED, ON(KEY, REMOVE), BY(zremrange), DOWN},
    {COMMAND("zunionstore", zunionstore, 3, ANY), SORTED, ON(KEY, REPLACE), BY(zunionstore)},

    {COMMAND("pfadd", pfadd, 1, ANY), ON(KEY, SET), BY(pfadd)},
    {COMMAND("pfcount", pfcount, 1, ANY), ON(KEYS, COUNT), BY(pfcount)},
    {COMMAND("pfmerge", pfmerge, 1, ANY), ON(KEYS, SET), BY(pfmerge)},

    {COMMAND("exists", exists, 1, ANY), ON(KEYS, GET)},
    {COMMAND("type", type, 1, 1), ON(KEY, GET)},
    {COMMAND("del", del, 1, ANY), ON(KEYS, REMOVE)},
    {COMMAND("unlink", del, 1, ANY), ON(KEYS, REMOVE)},
    {COMMAND("expire", expire, 2, ANY), ON(KEY, EXPIRE), BY(expire)},
    {COMMAND("pexpire", expire, 2, ANY), ON(KEY, EXPIRE), BY(expire), .time_form = MS},
    {COMMAND("expireat", expire, 2, ANY), ON(KEY, RETIME), .time_form = AT},
    {COMMAND("pexpireat", expire, 2, ANY), ON(KEY, RETIME), .time_form = MS | AT},
    {COMMAND("persist", persist, 1, 1), ON(KEY, KEEP)},
    {COMMAND("ttl", ttl, 1, 1), ON(KEY, TTL)},
    {COMMAND("pttl", ttl, 1, 1), ON(KEY, TTL), .time_form = MS},
    {COMMAND("expiretime", ttl, 1, 1), ON(KEY, TTL), .time_form = AT},
    {COMMAND("pexpiretime", ttl, 1, 1), ON(KEY, TTL), .time_form = MS | AT},

    {COMMAND("dbsize", dbsize, 0, 0), BY(all_keys)},
    {COMMAND("keys", keys, 1, 1), BY(all_keys)},
    {COMMAND("scan", scan, 1, ANY), BY(all_keys), .flags = PAGES},
    {COMMAND("flushdb", flush, 0, 1), BY(flush), .flags = ADMIN},
    {COMMAND("flushall", flush, 0, 1), BY(flush), .flags = ADMIN, .is_for_all_databases = true},

    {COMMAND("eval", eval, 2, ANY), EVAL},
    {COMMAND("evalsha", eval, 2, ANY), EVAL, .takes_digest = true},
    {COMMAND("eval_ro", eval, 2, ANY), EVAL, .is_read_only = true},
    {COMMAND("evalsha_ro", eval, 2, ANY), EVAL, .takes_digest = true, .is_read_only = true},
    {COMMAND("script", script, 1, ANY), .flags = ADMIN | MCR_REDIS_HAS_EFFECTS,
     .for_readers = "load exists"},

    {COMMAND("multi", multi, 0, 0), .flags = CONTROL},
    {COMMAND("exec", exec, 0, ANY), .flags = CONTROL},
    {COMMAND("discard", discard, 0, 0), .flags = CONTROL},

    {COMMAND("ping", ping, 0, 1)},
    {COMMAND("echo", ping, 1, 1)},
    {COMMAND("auth", auth, 1, 2), .flags = OPENING | MCR_REDIS_OVER_LIMIT},
    {COMMAND("hello", hello, 0, ANY), .flags = OPENING},
    {COMMAND("select", select, 1, 1), BY(select),
     .flags = MCR_REDIS_CHANGES_SESSION | MCR_REDIS_HAS_EFFECTS},
    {COMMAND("client", client, 1, ANY), .flags = ADMIN | RISKY | MCR_REDIS_HAS_EFFECTS,
     .for_readers =
         "setname getname setinfo id info list maint_notifications capa no-evict no-touch"},
    {COMMAND("quit", quit, 0, ANY),
     .flags = CONTROL | MCR_REDIS_BEFORE_AUTH | MCR_REDIS_OVER_LIMIT},

    {COMMAND("info", info, 0, ANY), BY(info), .flags = MCR_REDIS_USES_STORE | MCR_REDIS_OVER_LIMIT},
    {COMMAND("save", save, 0, 0), BY(save), .flags = ADMIN},
    {COMMAND("cluster", cluster, 1, ANY)},
    {COMMAND("readonly", cluster, 0, 0)},
    {COMMAND("readwrite", cluster, 0, 0)},
    {COMMAND("sentinel", sentinel, 0, ANY)},
    {COMMAND("module", module, 1, ANY), .flags = MCR_REDIS_NOT_IN_SCRIPT},
    {COMMAND("time", time, 0, 0), .flags = MCR_REDIS_USES_STORE},
    {COMMAND("config", config, 1, ANY), .flags = ADMIN | RISKY, .for_readers = "get"},
    {COMMAND("command", command, 0, ANY)},
    {COMMAND("slowlog", slowlog, 1, 2), .flags = ADMIN | MCR_REDIS_HAS_EFFECTS,
     .for_readers = "get len"},
    {COMMAND("latency", latency, 1, ANY), .flags = MCR_REDIS_NOT_IN_SCRIPT},
};

const size_t mcr_redis_table_size = MCR_COUNT(mcr_redis_table);
