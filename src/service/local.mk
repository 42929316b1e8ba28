# What `make install` brings beside the programs, and `make deb`.
systemdunitdir = $(prefix)/lib/systemd/system

dist_man_MANS = doc/memcounter.1 doc/memcounter-tool.1
dist_pkgdata_DATA = src/service/alerts.yml
EXTRA_DIST += \
	src/service/deb/build.sh \
	src/service/deb/control \
	src/service/deb/default \
	src/service/deb/postinst \
	src/service/deb/postrm \
	src/service/deb/prerm \
	src/service/memcounter.service.in

# Written at install time, since it names a folder that `make install prefix=...` may change.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(systemdunitdir)'
	sed 's|[@]bindir[@]|$(bindir)|' $(srcdir)/src/service/memcounter.service.in \
		>'$(DESTDIR)$(systemdunitdir)/memcounter.service'
	chmod 644 '$(DESTDIR)$(systemdunitdir)/memcounter.service'

uninstall-local:
	rm -f '$(DESTDIR)$(systemdunitdir)/memcounter.service'

DEB_FOLDER = .
CLEANFILES += memcounter_*.deb

.PHONY: deb
deb: all
	MAKE='$(MAKE)' $(SHELL) $(srcdir)/src/service/deb/build.sh $(VERSION) '$(DEB_FOLDER)'
