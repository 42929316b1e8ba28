libmemcounter_a_SOURCES += \
	src/base/arena.c src/base/arena.h \
	src/base/birth.c src/base/birth.h \
	src/base/buffer.c src/base/buffer.h \
	src/base/bytes.h \
	src/base/clock.c src/base/clock.h \
	src/base/compiler.h \
	src/base/decimal.h \
	src/base/descriptors.c src/base/descriptors.h \
	src/base/error.c src/base/error.h \
	src/base/fork.c src/base/fork.h \
	src/base/log.c src/base/log.h \
	src/base/pages.c src/base/pages.h \
	src/base/queue.h \
	src/base/random.c src/base/random.h \
	src/base/systemd.h \
	src/base/thread.c src/base/thread.h

if WITH_SYSTEMD
libmemcounter_a_SOURCES += src/base/systemd.c
else
libmemcounter_a_SOURCES += src/base/no_systemd.c
endif
