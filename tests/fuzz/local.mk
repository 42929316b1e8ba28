# These need clang's libFuzzer: tests/fuzz/run configures a build for them.
FUZZ_TARGETS = tests/fuzz/native tests/fuzz/redis tests/fuzz/snapshot tests/fuzz/journal
EXTRA_PROGRAMS += $(FUZZ_TARGETS)
CLEANFILES += $(FUZZ_TARGETS)

FUZZ_SESSION = tests/fuzz/digest.c tests/fuzz/fuzz.h tests/fuzz/session.c tests/fuzz/session.h
FUZZ_SESSION_LINK = -fsanitize=fuzzer \
	-Wl,--wrap=mcr_clock_wall_ms,--wrap=mcr_clock_steady,--wrap=mcr_pool_live_bytes \
	-Wl,--wrap=mcr_database_begin_flush,--wrap=mcr_database_write_flush \
	-Wl,--wrap=mcr_clock_elapsed_ms,--wrap=mcr_database_store
FUZZ_FILES = tests/fuzz/digest.c tests/fuzz/fuzz.h tests/fuzz/files.c tests/fuzz/files.h
FUZZ_FILES_LINK = -fsanitize=fuzzer -Wl,--wrap=mcr_file_sync

tests_fuzz_native_SOURCES = $(FUZZ_SESSION) tests/fuzz/native.c
tests_fuzz_native_LDADD = libmemcounter.a $(MCR_LIBS)
tests_fuzz_native_LDFLAGS = $(FUZZ_SESSION_LINK)

tests_fuzz_redis_SOURCES = $(FUZZ_SESSION) tests/fuzz/redis.c
tests_fuzz_redis_LDADD = libmemcounter.a $(MCR_LIBS)
tests_fuzz_redis_LDFLAGS = $(FUZZ_SESSION_LINK)

tests_fuzz_snapshot_SOURCES = $(FUZZ_FILES) tests/fuzz/snapshot.c
tests_fuzz_snapshot_LDADD = libmemcounter.a $(MCR_LIBS)
tests_fuzz_snapshot_LDFLAGS = $(FUZZ_FILES_LINK)

tests_fuzz_journal_SOURCES = $(FUZZ_FILES) tests/fuzz/journal.c
tests_fuzz_journal_LDADD = libmemcounter.a $(MCR_LIBS)
tests_fuzz_journal_LDFLAGS = $(FUZZ_FILES_LINK)

.PHONY: fuzz-targets
fuzz-targets: $(FUZZ_TARGETS)
