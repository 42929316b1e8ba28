if WITH_LUA
libmemcounter_a_SOURCES += \
	src/script/bridge.c src/script/bridge.h \
	src/script/cache.c \
	src/script/interpreter.c src/script/interpreter.h \
	src/script/memory.c src/script/memory.h \
	src/script/script.h \
	src/script/watchdog.c src/script/watchdog.h
nodist_libmemcounter_a_SOURCES = src/script/json.c src/script/patterns.c src/script/world.c
endif

EXTRA_DIST += src/script/json.lua src/script/patterns.lua src/script/world.lua
CLEANFILES += src/script/json.c src/script/patterns.c src/script/world.c

# Each Lua source is built in, as one string.
.lua.c:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { echo 'const char mcr_script_$(*F)[] ='; \
		sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $<; echo ';'; } >$@.tmp && mv $@.tmp $@
