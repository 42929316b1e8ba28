# What `make install` brings beside the programs, and `make deb`.
systemdunitdir = $(prefix)/lib/systemd/system

dist_man_MANS = doc/memcounter.1 doc/memcounter-tool.1
dist_pkgdata_DATA = src/packaging/alerts.yml
EXTRA_DIST += \
	.dockerignore \
	Containerfile \
	src/packaging/deb/build.sh \
	src/packaging/deb/control \
	src/packaging/deb/default \
	src/packaging/deb/postinst \
	src/packaging/deb/postrm \
	src/packaging/deb/prerm \
	src/packaging/memcounter-health \
	src/packaging/memcounter.service.in

if WITH_SYSTEMD
# Written at install time, since it names a folder that `make install prefix=...` may change.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(systemdunitdir)'
	sed 's|[@]bindir[@]|$(bindir)|' $(srcdir)/src/packaging/memcounter.service.in \
		>'$(DESTDIR)$(systemdunitdir)/memcounter.service'
	chmod 644 '$(DESTDIR)$(systemdunitdir)/memcounter.service'

uninstall-local:
	rm -f '$(DESTDIR)$(systemdunitdir)/memcounter.service'
endif

DEB_FOLDER = .
CLEANFILES += memcounter_*.deb

.PHONY: deb
if WITH_SYSTEMD
deb: all
	MAKE='$(MAKE)' $(SHELL) $(srcdir)/src/packaging/deb/build.sh $(VERSION) '$(DEB_FOLDER)'
else
deb:
	@echo 'The package is a systemd service: install libsystemd-dev, and configure again.' >&2; exit 1
endif
