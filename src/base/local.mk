libmemcounter_a_SOURCES += \
	src/base/arena.c src/base/arena.h \
	src/base/buffer.c src/base/buffer.h \
	src/base/bytes.h \
	src/base/clock.c src/base/clock.h \
	src/base/compiler.h \
	src/base/decimal.h \
	src/base/error.c src/base/error.h \
	src/base/log.c src/base/log.h \
	src/base/pages.c src/base/pages.h
