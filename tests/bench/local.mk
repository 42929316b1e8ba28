# `make bench` runs the whole benchmark, and `make bench BENCH=--help` tells how to run a part.
EXTRA_PROGRAMS += tests/bench/loadgen tests/bench/floor
CLEANFILES += tests/bench/loadgen tests/bench/floor

tests_bench_loadgen_SOURCES = \
	tests/bench/load/dial.c tests/bench/load/dial.h \
	tests/bench/load/main.c \
	tests/bench/load/options.c tests/bench/load/options.h \
	tests/bench/load/random.c tests/bench/load/random.h \
	tests/bench/load/reply.c tests/bench/load/reply.h \
	tests/bench/load/request.c tests/bench/load/request.h \
	tests/bench/load/run.c tests/bench/load/run.h \
	tests/bench/load/shape.c tests/bench/load/shape.h
tests_bench_loadgen_LDADD = -levent_core -lm

tests_bench_floor_SOURCES = tests/bench/floor.c
tests_bench_floor_LDADD = -levent_core

.PHONY: bench
bench: all tests/bench/loadgen tests/bench/floor
	/usr/bin/python3 -B $(srcdir)/tests/bench --build . $(BENCH)
