# `make soak` runs for ten minutes; `make soak SOAK=--help` lists the arguments.
SOAK = 600
EXTRA_DIST += tests/soak/__main__.py tests/soak/actors.py tests/soak/memory.py

.PHONY: soak
soak: all
	MEMCOUNTER_BUILD=. PYTHONPATH=$(srcdir)/tests/daemon \
		/usr/bin/python3 -B $(srcdir)/tests/soak $(SOAK)
