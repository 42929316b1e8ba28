libmemcounter_a_SOURCES += \
	src/daemon/options.c src/daemon/options.h \
	src/daemon/process.c src/daemon/process.h
