libmemcounter_a_SOURCES += \
	src/net/companion.h \
	src/net/connection.h \
	src/net/connections.c src/net/connections.h \
	src/net/exporter.c src/net/exporter.h \
	src/net/exposition.c src/net/exposition.h \
	src/net/listener.c src/net/listener.h \
	src/net/metrics.c src/net/metrics.h \
	src/net/sending.c \
	src/net/server.c src/net/server.h \
	src/net/turns.c src/net/turns.h \
	src/net/workers.c src/net/workers.h
