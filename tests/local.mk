# Whole folders go into the tarball, less what running the tests leaves in them.
EXTRA_DIST += quickstart .ci .clang-format .clang-tidy .flake8 doc tests

dist-hook:
	chmod -R u+w $(distdir)
	find $(distdir) \( -name __pycache__ -o -name node_modules -o -name .deps -o -name .dirstamp \
		-o -name '*.o' -o -name '*.trs' \) -prune -exec rm -rf {} +

.PHONY: lint
lint:
	$(srcdir)/tests/lint $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) -I$(abs_srcdir)/src -I$(abs_builddir)
