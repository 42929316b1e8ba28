libmemcounter_a_SOURCES += \
	src/daemon/cgroup.c src/daemon/cgroup.h \
	src/daemon/options.c src/daemon/options.h \
	src/daemon/pid_file.c src/daemon/pid_file.h \
	src/daemon/process.c src/daemon/process.h \
	src/daemon/secrets.c src/daemon/secrets.h
