AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS)
ARFLAGS = cr

bin_PROGRAMS = memcounter memcounter-tool

memcounter_SOURCES = src/daemon/main.c
memcounter_LDADD = libmemcounter.a $(MCR_LIBS)

memcounter_tool_SOURCES = \
	src/tool/inspect.c \
	src/tool/main.c \
	src/tool/progress.c \
	src/tool/repair.c \
	src/tool/tool.h
memcounter_tool_LDADD = libmemcounter.a $(MCR_LIBS)

# Both programs, the tests and the fuzz targets link the same objects.
noinst_LIBRARIES = libmemcounter.a
libmemcounter_a_SOURCES = \
	src/base/buffer.c src/base/buffer.h \
	src/base/bytes.h \
	src/base/clock.c src/base/clock.h \
	src/base/compiler.h \
	src/base/decimal.h \
	src/base/error.c src/base/error.h \
	src/base/log.c src/base/log.h \
	src/base/pages.c src/base/pages.h \
	src/daemon/options.c src/daemon/options.h \
	src/daemon/process.c src/daemon/process.h \
	src/disk/claim.c src/disk/claim.h \
	src/disk/database.c src/disk/database.h \
	src/disk/file.c src/disk/file.h \
	src/disk/format/change.h \
	src/disk/format/frame.c src/disk/format/frame.h \
	src/disk/format/group.c src/disk/format/group.h \
	src/disk/format/header.c src/disk/format/header.h \
	src/disk/format/layout.h \
	src/disk/format/number.h \
	src/disk/journal.c src/disk/journal.h \
	src/disk/load/load.c src/disk/load/load.h \
	src/disk/load/replay.c src/disk/load/replay.h \
	src/disk/load/report.c src/disk/load/report.h \
	src/disk/load/snapshot.c \
	src/disk/paths.c src/disk/paths.h \
	src/disk/saver.c src/disk/saver.h \
	src/disk/snapshot.c src/disk/snapshot.h \
	src/disk/syncer.c src/disk/syncer.h \
	src/exec/admission.c \
	src/exec/batch.c src/exec/batch.h \
	src/exec/command.c src/exec/command.h \
	src/exec/counters.c \
	src/exec/executor.c src/exec/executor.h \
	src/exec/groups.c src/exec/groups.h \
	src/exec/handlers.h \
	src/exec/patterns.c \
	src/exec/stats.c src/exec/stats.h \
	src/mcr_config.h \
	src/net/connections.c src/net/connections.h \
	src/net/listener.c src/net/listener.h \
	src/net/metrics.c src/net/metrics.h \
	src/net/server.c src/net/server.h \
	src/protocol/http_guard.c src/protocol/http_guard.h \
	src/protocol/native/front.c \
	src/protocol/native/parser.c src/protocol/native/parser.h \
	src/protocol/native/reply.c src/protocol/native/reply.h \
	src/protocol/output.h \
	src/protocol/password.c src/protocol/password.h \
	src/protocol/redis/commands.c src/protocol/redis/commands.h \
	src/protocol/redis/connection.c \
	src/protocol/redis/counters.c \
	src/protocol/redis/front.c \
	src/protocol/redis/limits.h \
	src/protocol/redis/resp.c src/protocol/redis/resp.h \
	src/protocol/redis/server.c \
	src/protocol/session.c src/protocol/session.h \
	src/store/cursor.h \
	src/store/deadlines.c src/store/deadlines.h \
	src/store/expiry.c \
	src/store/heap.c src/store/heap.h \
	src/store/internal.h \
	src/store/key.h \
	src/store/leaf.c src/store/leaf.h \
	src/store/leaf_search.c src/store/leaf_search.h \
	src/store/node.c src/store/node.h \
	src/store/pool.c src/store/pool.h \
	src/store/rows.c src/store/rows.h \
	src/store/store.c src/store/store.h \
	src/store/table.c src/store/table.h \
	src/store/tree.h \
	src/store/tree_grow.c \
	src/store/tree_remove.c \
	src/store/tree_seek.c \
	src/store/walk.c src/store/walk.h

# The fragments below add to these.
check_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_DIST =
CLEANFILES =
TESTS =

include tests/bench/local.mk
include tests/fuzz/local.mk
include tests/php/local.mk
include tests/rig/local.mk
include tests/unit/local.mk
include tests/local.mk
include src/service/local.mk
include tests/soak/local.mk
