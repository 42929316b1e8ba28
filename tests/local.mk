EXTRA_DIST += quickstart .ci .clang-format .clang-tidy .flake8 doc

# Beside the cmocka programs, `make check` runs this.
TESTS += tests/daemon/check.py
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = MEMCOUNTER_BUILD='$(abs_builddir)'; export MEMCOUNTER_BUILD;

# EXTRA_DIST would add the build folder's tests/ too. A log in the tarball keeps its test from running.
dist-hook:
	cp -fpR $(srcdir)/tests $(distdir)
	chmod -R u+w $(distdir)
	cd $(distdir) && rm -f $(check_PROGRAMS) $(EXTRA_PROGRAMS) $(TEST_LOGS)
	find $(distdir) \( -name __pycache__ -o -name node_modules -o -name .deps -o -name .dirstamp \
		-o -name '*.o' -o -name '*.trs' \) -prune -exec rm -rf {} +

.PHONY: lint
lint:
	$(srcdir)/tests/lint $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) -I$(abs_srcdir)/src -I$(abs_builddir)
