libmemcounter_a_SOURCES += \
	src/exec/admission.c \
	src/exec/batch.c src/exec/batch.h \
	src/exec/command.c src/exec/command.h \
	src/exec/counters.c \
	src/exec/executor.c src/exec/executor.h \
	src/exec/groups.c src/exec/groups.h \
	src/exec/handlers.h \
	src/exec/patterns.c \
	src/exec/stats.c src/exec/stats.h
