libmemcounter_a_SOURCES += \
	src/disk/aside.c src/disk/aside.h \
	src/disk/compaction.c src/disk/compaction.h \
	src/disk/database.c src/disk/database.h \
	src/disk/directory.c src/disk/directory.h \
	src/disk/file.c src/disk/file.h \
	src/disk/format/boot_clock.h \
	src/disk/format/change.h \
	src/disk/format/frame.c src/disk/format/frame.h \
	src/disk/format/group.c src/disk/format/group.h \
	src/disk/format/header.c src/disk/format/header.h \
	src/disk/format/layout.h \
	src/disk/format/number.h \
	src/disk/full_copy.c src/disk/full_copy.h \
	src/disk/journal.c src/disk/journal.h \
	src/disk/journal_file.c src/disk/journal_file.h \
	src/disk/journal_space.c src/disk/journal_space.h \
	src/disk/load/load.c src/disk/load/load.h \
	src/disk/load/replay.c src/disk/load/replay.h \
	src/disk/load/report.c src/disk/load/report.h \
	src/disk/load/snapshot.c \
	src/disk/paths.c src/disk/paths.h \
	src/disk/saver.c src/disk/saver.h \
	src/disk/snapshot.c src/disk/snapshot.h \
	src/disk/syncer.c src/disk/syncer.h \
	src/disk/watch.c src/disk/watch.h
