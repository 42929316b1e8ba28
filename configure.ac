AC_PREREQ([2.71])
AC_INIT([memcounter], [2.0.0])
AC_CONFIG_SRCDIR([src/mcr_config.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-g -O3}"
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_CHECK_SIZEOF([void *])
AS_IF([test "$ac_cv_sizeof_void_p" != 8], [AC_MSG_ERROR([memcounter needs a 64-bit host])])

dnl MCR_REQUIRE(header, library, function, Debian package)
AC_DEFUN([MCR_REQUIRE], [
    AC_CHECK_HEADER([$1], [], [AC_MSG_ERROR([$1 is missing: install the package $4])])
    AC_CHECK_LIB([$2], [$3], [MCR_LIBS="$MCR_LIBS -l$2"],
                 [AC_MSG_ERROR([lib$2 is missing: install the package $4])])
])
MCR_LIBS="-pthread -lm"
MCR_REQUIRE([event2/event.h], [event], [evhttp_set_bevcb], [libevent-dev])
MCR_REQUIRE([Judy.h], [Judy], [JudyLIns], [libjudy-dev])
MCR_REQUIRE([xxhash.h], [xxhash], [XXH3_64bits_withSeed], [libxxhash-dev])
MCR_REQUIRE([liburing.h], [uring], [io_uring_submit], [liburing-dev])
MCR_REQUIRE([systemd/sd-daemon.h], [systemd], [sd_notify], [libsystemd-dev])

dnl Only memcounter-tool links this.
AC_CHECK_HEADER([hiredis/hiredis.h], [],
                [AC_MSG_ERROR([hiredis is missing: install the package libhiredis-dev])])

AC_ARG_WITH([lua], [AS_HELP_STRING([--without-lua], [leave Lua scripts out of the Redis port])])
AS_IF([test "$with_lua" != no], [
    PKG_CHECK_MODULES([LUA], [lua5.4], [MCR_LIBS="$MCR_LIBS $LUA_LIBS"],
        [AC_MSG_ERROR([Lua 5.4 is missing: install the package liblua5.4-dev, or use --without-lua])])
    MCR_REQUIRE([sha1.h], [md], [SHA1Data], [libmd-dev])
    AC_DEFINE([MCR_WITH_LUA], [1], [Whether the Redis port runs Lua scripts.])
])
AM_CONDITIONAL([WITH_LUA], [test "$with_lua" != no])

AC_SUBST([MCR_LIBS])
AC_CHECK_FUNC([arc4random_buf], [], [AC_MSG_ERROR([memcounter needs glibc 2.36 or later])])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2"
WARNING_CFLAGS="$WARNING_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla"
AC_ARG_ENABLE([strict], [AS_HELP_STRING([--enable-strict], [make compiler warnings errors])])
AS_IF([test "$enable_strict" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
