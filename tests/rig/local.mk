# The real daemon, with chosen functions wrapped at link time so that tests can control them.
check_PROGRAMS += memcounter-rigged

memcounter_rigged_SOURCES = \
	src/daemon/main.c \
	tests/rig/clock.c
memcounter_rigged_LDADD = libmemcounter.a $(MCR_LIBS)
memcounter_rigged_LDFLAGS = \
	-Wl,--wrap=mcr_clock_wall_ms
