libmemcounter_a_SOURCES += \
	src/protocol/export/exports.c src/protocol/export/exports.h \
	src/protocol/export/front.c src/protocol/export/front.h \
	src/protocol/export/label.c src/protocol/export/label.h \
	src/protocol/export/series.c src/protocol/export/series.h \
	src/protocol/http_guard.c src/protocol/http_guard.h \
	src/protocol/native/front.c src/protocol/native/front.h \
	src/protocol/native/parser.c src/protocol/native/parser.h \
	src/protocol/native/quoted.c src/protocol/native/quoted.h \
	src/protocol/native/reply.c src/protocol/native/reply.h \
	src/protocol/output.h \
	src/protocol/password.c src/protocol/password.h \
	src/protocol/session.c src/protocol/session.h
