# shellcheck shell=sh
# Debian's libraries for other platforms, in folders under $work. The machine's apt is left as it is.
: "${work:?}"

# The machine's own mirror and release, as a line of sources.list without its type.
debian_mirror() {
    # shellcheck disable=SC2016  # apt expands these
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) main' \
        'Identifier: Packages' 'Component: main' "Release: $(. /etc/os-release && echo "$VERSION_CODENAME")" |
        head -n 1
}

private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$work/apt/lists" -o Dir::Cache="$work/apt/cache" \
        -o APT::Architectures::=arm64 -o APT::Sandbox::User=root -o Acquire::Retries=3 "$@"
}

# Leaves sources in $work/sources, and the packages for aarch64 unpacked in $work/arm64.
fetch_libraries() {
    mkdir -p "$work/apt/lists/partial" "$work/apt/cache" "$work/sources"
    mirror=$(debian_mirror)
    printf 'deb [arch=arm64] %s\ndeb-src %s\n' "$mirror" "$mirror" >"$work/apt/sources.list"
    private_apt update
    cd "$work/sources" || exit
    private_apt source hiredis judy libevent libmd lua5.4 xxhash
    for package in libcmocka0 libcmocka-dev libevent-2.1-7 libevent-dev libhiredis0.14 \
        libhiredis-dev libjudydebian1 libjudy-dev liblua5.4-0 liblua5.4-dev libmd0 libmd-dev \
        libxxhash0 libxxhash-dev; do
        private_apt download "$package:arm64"
        dpkg-deb --extract "${package}"_*.deb "$work/arm64"
    done
}

# usage: archive LIBRARY FILE...
archive() {
    library=$1
    shift
    "$CC" -O1 -w -c "$@"
    ar rcs "$library" ./*.o
}

# usage: build_libraries COMPILER FOLDER
# Leaves those that memcounter needs under FOLDER/required, and the others under FOLDER/optional.
build_libraries() {
    export CC="$1"
    required=$2/required
    optional=$2/optional
    mkdir -p "$required/include" "$required/lib" "$optional/include/hiredis" "$optional/lib/pkgconfig"
    cp -a "$work/sources" "$2/sources"
    # Debian's patches make the generated files look old, though they still serve.
    export MAKEFLAGS='ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=:'
    set -- --quiet --disable-shared --disable-dependency-tracking CFLAGS='-O1 -w'

    cd "${required%/*}"/sources/libevent-*/ || exit
    ./configure "$@" --prefix="$required" --disable-openssl --disable-thread-support \
        --disable-samples --disable-libevent-regress
    make -s install
    cd ../judy-*/ || exit
    ./configure "$@" --prefix="$required"
    make -s -C src install
    cd ../xxhash-*/ || exit
    archive "$required/lib/libxxhash.a" xxhash.c
    cp xxhash.h "$required/include"

    cd ../libmd-*/ || exit
    ./configure "$@" --prefix="$optional"
    make -s install
    cd ../hiredis-*/ || exit
    archive "$optional/lib/libhiredis.a" alloc.c hiredis.c net.c read.c sds.c
    cp alloc.h hiredis.h read.h sds.h "$optional/include/hiredis"
    cd ../lua5.4-*/src || exit
    rm lua.c luac.c
    echo '#define DEB_HOST_MULTIARCH "none"' >lua5.4-deb-multiarch.h
    archive "$optional/lib/liblua.a" ./*.c
    cp lauxlib.h lua.h lua5.4-deb-multiarch.h luaconf.h lualib.h "$optional/include"
    printf 'Name: Lua\nDescription: Lua\nVersion: 5.4\nLibs: -llua\n' >"$optional/lib/pkgconfig/lua.pc"
}
