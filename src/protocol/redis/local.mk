libmemcounter_a_SOURCES += \
	src/protocol/redis/all_keys.c \
	src/protocol/redis/any_key.c \
	src/protocol/redis/call.c src/protocol/redis/call.h \
	src/protocol/redis/clients.c \
	src/protocol/redis/commands.c src/protocol/redis/commands.h \
	src/protocol/redis/connection.c \
	src/protocol/redis/counters.c \
	src/protocol/redis/eval.c \
	src/protocol/redis/floats.c src/protocol/redis/floats.h \
	src/protocol/redis/front.c src/protocol/redis/front.h \
	src/protocol/redis/glob.c src/protocol/redis/glob.h \
	src/protocol/redis/handlers.h \
	src/protocol/redis/hashes.c src/protocol/redis/hashes.h \
	src/protocol/redis/info.c \
	src/protocol/redis/key.c src/protocol/redis/key.h \
	src/protocol/redis/keyspace.c src/protocol/redis/keyspace.h \
	src/protocol/redis/lifetimes.c \
	src/protocol/redis/limits.h \
	src/protocol/redis/message.h \
	src/protocol/redis/native_reply.c src/protocol/redis/native_reply.h \
	src/protocol/redis/numeric_keys.c src/protocol/redis/numeric_keys.h \
	src/protocol/redis/paging.c src/protocol/redis/paging.h \
	src/protocol/redis/resp.c src/protocol/redis/resp.h \
	src/protocol/redis/room.c src/protocol/redis/room.h \
	src/protocol/redis/server.c \
	src/protocol/redis/sketches.c \
	src/protocol/redis/sorted_members.c \
	src/protocol/redis/sorted_ranges.c \
	src/protocol/redis/sorted_set.h \
	src/protocol/redis/sorted_union.c \
	src/protocol/redis/state.h \
	src/protocol/redis/table.c \
	src/protocol/redis/transactions.c src/protocol/redis/transactions.h \
	src/protocol/redis/walk.c src/protocol/redis/walk.h

if WITH_LUA
libmemcounter_a_SOURCES += src/protocol/redis/scripts.c
else
libmemcounter_a_SOURCES += src/protocol/redis/no_scripts.c
endif
