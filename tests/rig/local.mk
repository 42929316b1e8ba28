# The real programs, with chosen functions wrapped at link time so that tests can control them.
check_PROGRAMS += memcounter-rigged memcounter-tool-rigged

RIG_FILES = \
	tests/rig/clock.c \
	tests/rig/faults.c tests/rig/faults.h \
	tests/rig/file.c \
	tests/rig/memory.c \
	tests/rig/shared.c tests/rig/shared.h \
	tests/rig/trace.c tests/rig/trace.h
RIG_WRAPS = \
	-Wl,--wrap=mcr_clock_wall_ms,--wrap=mcr_clock_elapsed_ms,--wrap=mcr_clock_steady \
	-Wl,--wrap=mcr_clock_cpu,--wrap=mcr_clock_boot \
	-Wl,--wrap=mcr_file_create,--wrap=mcr_file_open,--wrap=mcr_file_size,--wrap=mcr_file_read \
	-Wl,--wrap=mcr_file_write,--wrap=mcr_file_reserve,--wrap=mcr_file_truncate \
	-Wl,--wrap=mcr_file_sync,--wrap=mcr_file_sync_directory \
	-Wl,--wrap=mcr_file_rename,--wrap=mcr_file_link,--wrap=mcr_file_remove \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=mmap,--wrap=fork \
	-Wl,--wrap=mcr_heap_reserve,--wrap=mcr_heap_alloc \
	-Wl,--wrap=send

memcounter_rigged_SOURCES = $(memcounter_SOURCES) $(RIG_FILES)
memcounter_rigged_LDADD = $(memcounter_LDADD)
memcounter_rigged_LDFLAGS = $(RIG_WRAPS)

memcounter_tool_rigged_SOURCES = $(memcounter_tool_SOURCES) $(RIG_FILES)
memcounter_tool_rigged_LDADD = $(memcounter_tool_LDADD)
memcounter_tool_rigged_LDFLAGS = $(RIG_WRAPS)
