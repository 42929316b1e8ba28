libmemcounter_a_SOURCES += \
	src/protocol/redis/commands.c src/protocol/redis/commands.h \
	src/protocol/redis/connection.c \
	src/protocol/redis/counters.c \
	src/protocol/redis/front.c src/protocol/redis/front.h \
	src/protocol/redis/limits.h \
	src/protocol/redis/resp.c src/protocol/redis/resp.h \
	src/protocol/redis/server.c \
	src/protocol/redis/state.h
