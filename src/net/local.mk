libmemcounter_a_SOURCES += \
	src/net/connections.c src/net/connections.h \
	src/net/listener.c src/net/listener.h \
	src/net/metrics.c src/net/metrics.h \
	src/net/server.c src/net/server.h
