# One daemon, for this machine's clients and for the other services of this file:
#
#   MEMCOUNTER_PASSWORD=secret docker compose -f doc/examples/compose.yaml up -d
services:
  memcounter:
    build:
      context: ../..
      dockerfile: Containerfile
    command: ["-c", "4096", "--metrics", "0.0.0.0:11712"]
    environment:
      MEMCOUNTER_PASSWORD: ${MEMCOUNTER_PASSWORD:?set it to the password that clients will give}
    ports:
      - 127.0.0.1:11711:11711
      - 127.0.0.1:6379:6379
    volumes:
      - counters:/data
    # --max-memory follows from this.
    mem_limit: 1g
    # A stop saves a snapshot. One that is cut short loses nothing, but makes the next start longer.
    stop_grace_period: 2m
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]

volumes:
  counters:
