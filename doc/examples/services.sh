# shellcheck shell=bash
# What the examples' run scripts share: a scratch folder, and servers that stop with the script.

source_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PATH=${MEMCOUNTER_BUILD:-$source_root/build}:$PATH:/usr/sbin
scratch=$(mktemp -d)
pids=()

stop_all() {
    if ((${#pids[@]})); then
        kill "${pids[@]}" 2>/dev/null || true
    fi
    wait
    rm -rf "$scratch"
}
trap stop_all EXIT
trap 'exit 0' INT TERM

fail() {
    echo "$0: $*" >&2
    exit 1
}

# need PROGRAM ADVICE
need() {
    command -v "$1" >/dev/null || fail "$1 is missing: $2"
}

answers() {
    (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# serve PORT COMMAND...: starts a server, and waits until it listens on that port.
serve() {
    local port=$1
    shift
    ! answers "$port" || fail "port $port is in use: give another as the argument"
    "$@" &
    pids+=($!)
    until answers "$port"; do
        kill -0 $! 2>/dev/null || fail "$1 did not start"
        sleep 0.02
    done
}

# serve_memcounter PORT OPTION...
serve_memcounter() {
    serve "$1" memcounter -o "$scratch/$1.dat" -P "$scratch/$1.pid" -p "$@"
}

need memcounter "build it, or name its folder in MEMCOUNTER_BUILD"
need php "sudo apt-get install php-cli"
