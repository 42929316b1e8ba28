memcounter_tool_SOURCES = \
	src/tool/backup.c \
	src/tool/inspect.c \
	src/tool/main.c \
	src/tool/progress.c \
	src/tool/repair.c \
	src/tool/tool.h \
	src/tool/usage.c
memcounter_tool_LDADD = libmemcounter.a $(MCR_LIBS)

if WITH_HIREDIS
memcounter_tool_SOURCES += \
	src/tool/import/cluster.c src/tool/import/cluster.h \
	src/tool/import/import.c \
	src/tool/import/remote.c src/tool/import/remote.h \
	src/tool/import/source.c src/tool/import/source.h \
	src/tool/import/target.c src/tool/import/target.h
memcounter_tool_LDADD += -lhiredis
else
memcounter_tool_SOURCES += src/tool/import/no_import.c
endif
