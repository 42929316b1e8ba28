# `make soak` runs for fifteen minutes; `make soak SOAK=--help` lists the arguments.
SOAK = 600

.PHONY: soak
soak: all
	MEMCOUNTER_BUILD=. PYTHONPATH=$(srcdir)/tests/daemon \
		/usr/bin/python3 -B $(srcdir)/tests/soak $(SOAK)
