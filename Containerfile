# docker build -f Containerfile -t memcounter .
# podman build --format docker -t memcounter .    (its default format has no health check)
#
# BASE must be Debian 12, or like it in the names of its packages.
ARG BASE=debian:12-slim

FROM $BASE AS build
RUN apt-get -q update && apt-get -q install -y --no-install-recommends \
        autoconf automake gcc libc6-dev make pkg-config \
        libevent-dev libhiredis-dev libjudy-dev liblua5.4-dev libmd-dev libxxhash-dev
WORKDIR /source
COPY . .
RUN autoreconf --install \
    && ./configure --prefix=/usr --with-lua --with-hiredis --without-systemd CFLAGS=-O3 \
    && make -j "$(nproc)" install-strip DESTDIR=/image

FROM $BASE
RUN apt-get -q update && apt-get -q install -y --no-install-recommends \
        libevent-2.1-7 libhiredis0.14 libjudydebian1 liblua5.4-0 libmd0 libxxhash0 \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
    && useradd --uid 11711 --user-group --home-dir /data --shell /usr/sbin/nologin memcounter \
    && install -d -o memcounter -g memcounter -m 700 /data
COPY --from=build /image/usr/bin/ /usr/bin/
COPY src/packaging/memcounter-health /usr/bin/
COPY COPYING /usr/share/doc/memcounter/copyright

USER 11711:11711
WORKDIR /data
VOLUME /data
EXPOSE 11711 6379
# The ports answer only once the data is loaded, which takes as long as the data needs.
HEALTHCHECK --interval=10s --timeout=10s --start-period=10m CMD ["memcounter-health"]
# Options after the image's name are added to these, and the last of each kind counts.
ENTRYPOINT ["memcounter", "--require-password", "on", "-o", "/data/memcounter.dat", \
            "-l", "0.0.0.0", "--redis", "0.0.0.0:6379", "--metrics", "127.0.0.1:11712"]
