/* The handlers in the command table, by file. */
#ifndef MCR_PROTOCOL_REDIS_HANDLERS_H
#define MCR_PROTOCOL_REDIS_HANDLERS_H

#include "protocol/redis/call.h"

/* table.c */
extern const struct mcr_redis_command mcr_redis_table[];
extern const size_t mcr_redis_table_size;

/* counters.c */
mcr_redis_handler mcr_redis_incr, mcr_redis_incrbyfloat;
mcr_redis_handler mcr_redis_get, mcr_redis_mget, mcr_redis_strlen;
mcr_redis_handler mcr_redis_declare_set, mcr_redis_set, mcr_redis_setex, mcr_redis_setnx;
mcr_redis_handler mcr_redis_mset, mcr_redis_getset, mcr_redis_getdel, mcr_redis_getex;
mcr_redis_handler mcr_redis_declare_rename, mcr_redis_rename;

/* hashes.c */
mcr_redis_handler mcr_redis_hincrby, mcr_redis_hincrbyfloat;
mcr_redis_handler mcr_redis_hget, mcr_redis_hmget, mcr_redis_hexists;
mcr_redis_handler mcr_redis_hset, mcr_redis_hsetnx, mcr_redis_hdel, mcr_redis_hlen;
mcr_redis_handler mcr_redis_hgetall, mcr_redis_hscan;

/* sorted_members.c */
mcr_redis_handler mcr_redis_declare_zadd, mcr_redis_zadd, mcr_redis_declare_zincrby;
mcr_redis_handler mcr_redis_zincrby, mcr_redis_zrank;

/* sorted_ranges.c */
mcr_redis_handler mcr_redis_declare_zrange, mcr_redis_zrange, mcr_redis_zcount;
mcr_redis_handler mcr_redis_declare_zremrange, mcr_redis_zremrange, mcr_redis_zpop;

/* sorted_union.c */
mcr_redis_handler mcr_redis_declare_zunionstore, mcr_redis_zunionstore;

/* sketches.c */
mcr_redis_handler mcr_redis_declare_pfadd, mcr_redis_pfadd;
mcr_redis_handler mcr_redis_declare_pfcount, mcr_redis_pfcount;
mcr_redis_handler mcr_redis_declare_pfmerge, mcr_redis_pfmerge;

/* any_key.c */
mcr_redis_handler mcr_redis_del, mcr_redis_exists, mcr_redis_type;

/* lifetimes.c */
mcr_redis_handler mcr_redis_declare_expire, mcr_redis_expire, mcr_redis_ttl, mcr_redis_persist;
mcr_redis_handler mcr_redis_declare_counted_fields, mcr_redis_hexpire, mcr_redis_httl;
mcr_redis_handler mcr_redis_hpersist;

/* all_keys.c */
mcr_redis_handler mcr_redis_declare_all_keys, mcr_redis_dbsize, mcr_redis_keys, mcr_redis_scan;
mcr_redis_handler mcr_redis_declare_flush, mcr_redis_flush;

/* eval.c */
mcr_redis_handler mcr_redis_declare_eval, mcr_redis_eval;

/* scripts.c, or no_scripts.c in a build without Lua */
mcr_redis_handler mcr_redis_eval_lua, mcr_redis_script;

/* info.c */
mcr_redis_handler mcr_redis_declare_info, mcr_redis_info;

/* server.c */
mcr_redis_handler mcr_redis_declare_save, mcr_redis_save, mcr_redis_time, mcr_redis_config;
mcr_redis_handler mcr_redis_command, mcr_redis_slowlog, mcr_redis_latency;
mcr_redis_handler mcr_redis_cluster, mcr_redis_sentinel, mcr_redis_module;

/* connection.c */
mcr_redis_handler mcr_redis_ping, mcr_redis_auth, mcr_redis_hello, mcr_redis_quit;
mcr_redis_handler mcr_redis_declare_select, mcr_redis_select;

/* clients.c */
mcr_redis_handler mcr_redis_client;

/* Keeps the start of a name, made printable, for CLIENT LIST. */
void mcr_redis_name_client(struct mcr_session *session, struct mcr_text name);

/* transactions.c */
mcr_redis_handler mcr_redis_multi, mcr_redis_discard, mcr_redis_exec;

#endif
