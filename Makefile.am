AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(LUA_CFLAGS:-I%=-isystem %)
# Without fused multiplications, a sketch gives the same estimate on every processor.
AM_CFLAGS = -std=gnu11 -pthread -ffp-contract=off $(WARNING_CFLAGS)
ARFLAGS = cr

bin_PROGRAMS = memcounter memcounter-tool

memcounter_SOURCES = src/daemon/main.c
memcounter_LDADD = libmemcounter.a $(MCR_LIBS)

# Both programs, the tests and the fuzz targets link the same objects.
noinst_LIBRARIES = libmemcounter.a
libmemcounter_a_SOURCES = src/mcr_config.h

# The fragments below add to these.
check_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_DIST =
CLEANFILES =
TESTS =

include src/base/local.mk
include src/daemon/local.mk
include src/disk/local.mk
include src/exec/local.mk
include src/net/local.mk
include src/protocol/local.mk
include src/protocol/redis/local.mk
include src/replication/local.mk
include src/script/local.mk
include src/store/local.mk
include src/tool/local.mk
include tests/bench/local.mk
include tests/clients/local.mk
include tests/fuzz/local.mk
include tests/php/local.mk
include tests/rig/local.mk
include tests/unit/local.mk
include tests/local.mk
include src/packaging/local.mk
include tests/soak/local.mk
