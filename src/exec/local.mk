libmemcounter_a_SOURCES += \
	src/exec/admission.c src/exec/admission.h \
	src/exec/batch.c src/exec/batch.h \
	src/exec/children.c src/exec/children.h \
	src/exec/command.c src/exec/command.h \
	src/exec/context.c src/exec/context.h \
	src/exec/counters.c \
	src/exec/groups.c src/exec/groups.h \
	src/exec/handlers.h \
	src/exec/patterns.c \
	src/exec/run.c src/exec/run.h \
	src/exec/scheduler.c src/exec/scheduler.h \
	src/exec/slow_log.c src/exec/slow_log.h \
	src/exec/stats.c src/exec/stats.h
