memcounter_tool_SOURCES = \
	src/tool/backup.c \
	src/tool/inspect.c \
	src/tool/main.c \
	src/tool/progress.c \
	src/tool/repair.c \
	src/tool/tool.h \
	src/tool/usage.c
memcounter_tool_LDADD = libmemcounter.a $(MCR_LIBS)
