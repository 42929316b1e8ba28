libmemcounter_a_SOURCES += \
	src/exec/admission.c src/exec/admission.h \
	src/exec/batch.c src/exec/batch.h \
	src/exec/children.c src/exec/children.h \
	src/exec/command.c src/exec/command.h \
	src/exec/context.c src/exec/context.h \
	src/exec/counters.c \
	src/exec/freeze.c src/exec/freeze.h \
	src/exec/handlers.h \
	src/exec/orders.c \
	src/exec/query/adding.c src/exec/query/adding.h \
	src/exec/query/flat.c src/exec/query/flat.h \
	src/exec/query/grouping.c src/exec/query/grouping.h \
	src/exec/query/groups.c src/exec/query/groups.h \
	src/exec/query/indexed.c src/exec/query/indexed.h \
	src/exec/query/matches.c \
	src/exec/query/order.c src/exec/query/order.h \
	src/exec/query/query.c src/exec/query/query.h \
	src/exec/query/ranking.c src/exec/query/ranking.h \
	src/exec/rate.c \
	src/exec/run.c src/exec/run.h \
	src/exec/scheduler.c src/exec/scheduler.h \
	src/exec/sketch/registers.c src/exec/sketch/registers.h \
	src/exec/sketch/see.c \
	src/exec/sketch/sketch.h \
	src/exec/sketch/uniques.c \
	src/exec/slices.c src/exec/slices.h \
	src/exec/slow_log.c src/exec/slow_log.h \
	src/exec/stats.c src/exec/stats.h \
	src/exec/timekeeper.c src/exec/timekeeper.h \
	src/exec/undo.c src/exec/undo.h \
	src/exec/writes.c src/exec/writes.h
