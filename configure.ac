AC_PREREQ([2.69])
AC_INIT([memcounter], [3.0.0])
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
AC_ARG_VAR([PYTHON], [Python 3.9 or later, for make check (default: python3)])
: "${PYTHON=python3}"

AC_CHECK_SIZEOF([void *])
AS_IF([test "$ac_cv_sizeof_void_p" != 8], [AC_MSG_ERROR([memcounter needs a 64-bit host])])

dnl MCR_FIND(header, library, function, if it is there, if it is not)
AC_DEFUN([MCR_FIND], [
    mcr_found=no
    AC_CHECK_HEADER([$1], [AC_CHECK_LIB([$2], [$3], [mcr_found=yes])])
    AS_IF([test $mcr_found = yes], [$4], [$5])
])

missing=
MCR_LIBS="-pthread -levent -lJudy -lxxhash -lm"
MCR_FIND([event2/event.h], [event], [evhttp_set_bevcb], [],
         [missing="$missing, libevent 2.1 or later"])
MCR_FIND([Judy.h], [Judy], [JudyLIns], [], [missing="$missing, Judy"])
MCR_FIND([xxhash.h], [xxhash], [XXH3_64bits_withSeed], [],
         [missing="$missing, xxHash 0.8 or later"])
AS_IF([test -n "$missing"], [AC_MSG_ERROR([these libraries are missing: ${missing@%:@, }
  Debian, Ubuntu:              libevent-dev libjudy-dev libxxhash-dev
  Fedora, RHEL, Amazon Linux:  libevent-devel Judy-devel xxhash-devel
  Alpine:                      libevent-dev judy-dev xxhash-dev])])

dnl MCR_OPTIONAL(name, NAME, what it is for, what it needs, a check that sets mcr_found)
dnl It is used if it is there. --with-name insists on it, and --without-name leaves it out.
AC_DEFUN([MCR_OPTIONAL], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1], [$3 (default: if it is there)])])
    mcr_found=no
    AS_IF([test "$with_$1" != no], [$5])
    AS_IF([test $mcr_found = yes], [verdict="in: "; remark=],
          [test "$with_$1" = no], [verdict="out:"; remark=" (--without-$1)"],
          [test -z "$with_$1"], [verdict="out:"; remark=" (needs $4)"],
          [AC_MSG_ERROR([--with-$1 needs $4])])
    with_$1=$mcr_found
    AS_IF([test $with_$1 = yes], [AC_DEFINE([MCR_WITH_$2], [1], [Whether the build has $3.])])
    AM_CONDITIONAL([WITH_$2], [test $with_$1 = yes])
    summary="$summary
  $verdict $3$remark"
])

summary=
MCR_OPTIONAL([systemd], [SYSTEMD], [the systemd service], [libsystemd], [
    MCR_FIND([systemd/sd-daemon.h], [systemd], [sd_watchdog_enabled],
             [MCR_LIBS="$MCR_LIBS -lsystemd"])
])
MCR_OPTIONAL([lua], [LUA], [Lua scripts on the Redis port], [Lua 5.4, libmd and pkg-config], [
    for module in lua5.4 lua-5.4 lua54 lua; do
        PKG_CHECK_EXISTS([$module >= 5.4 $module < 5.5], [break])
    done
    PKG_CHECK_MODULES([LUA], [$module >= 5.4 $module < 5.5],
        [MCR_FIND([sha1.h], [md], [SHA1Data], [MCR_LIBS="$MCR_LIBS $LUA_LIBS -lmd"])], [:])
])
MCR_OPTIONAL([hiredis], [HIREDIS], [memcounter-tool import], [hiredis], [
    MCR_FIND([hiredis/hiredis.h], [hiredis], [redisConnectWithTimeout])
])
AC_SUBST([MCR_LIBS])

dnl Before glibc 2.34, timers are in a library of their own.
AC_SEARCH_LIBS([timer_create], [rt])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2"
WARNING_CFLAGS="$WARNING_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla"
AC_ARG_ENABLE([strict], [AS_HELP_STRING([--enable-strict], [make compiler warnings errors])])
AS_IF([test "$enable_strict" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

dnl With --quiet too.
AS_ECHO(["$PACKAGE_STRING is configured.$summary"])
