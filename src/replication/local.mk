libmemcounter_a_SOURCES += \
	src/replication/backlog.c src/replication/backlog.h \
	src/replication/clients.c src/replication/clients.h \
	src/replication/commands.c src/replication/commands.h \
	src/replication/duty.c src/replication/duty.h \
	src/replication/feeds.c src/replication/feeds.h \
	src/replication/follower.c src/replication/follower.h \
	src/replication/leader.c src/replication/leader.h \
	src/replication/node.c src/replication/node.h \
	src/replication/puller.c src/replication/puller.h \
	src/replication/replication.c src/replication/replication.h \
	src/replication/role.c src/replication/role.h \
	src/replication/status.c src/replication/status.h \
	src/replication/takeover.c src/replication/takeover.h \
	src/replication/wire/history.c src/replication/wire/history.h \
	src/replication/wire/link.c src/replication/wire/link.h \
	src/replication/wire/messages.c src/replication/wire/messages.h \
	src/replication/wire/peer.c src/replication/wire/peer.h
