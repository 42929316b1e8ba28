/*
 * The rules of acknowledging, promoting and fencing, for three daemons and --replica-acks 1.
 *
 * Sentinel is modelled as an adversary: at any moment it may promote any daemon, or point any
 * daemon at any other. Any step may be put off for ever, which covers crashes, pauses and every
 * cut of the network. Once, a primary may restart with the end of its stream lost.
 *
 * A stream is a set of entries, one bit each, numbered in the order in which they were made. So
 * one stream is a prefix of another just when it is a subset.
 *
 * Each WITHOUT_ macro takes one rule away, and must make the check fail.
 */
#define NODES 3
#define TERMS 3
#define ENTRIES 4
#define TRUSTED 8

mtype = { replica, candidate, primary };

mtype role[NODES] = replica;
byte stream[NODES];
byte promised[NODES] = 1;   /* the highest term that it has promised to follow, or leads */
byte heard[NODES];          /* a candidate: a bit for each peer that has handed over, and TRUSTED */
byte best[NODES];           /* a candidate: the newest stream that one of them had */
bool is_restarted[NODES];   /* it was a primary, and nobody has vouched for its stream since */
byte vouched;               /* the bits of the replicas that accepted the restarted primary */
bool has_lost_once;

byte entries;
byte term_of_entry[ENTRIES];
byte acknowledged[TERMS + 1]; /* what clients were told, in that term or an earlier one */

hidden byte i, j, term_a, term_b;

#define IS_PREFIX(a, b) (((a) & ~(b)) == 0)
#define PEERS(n) (7 & ~(1 << (n)))

inline term_of(entries_held, term) {
    term = 1;
    for (i : 0 .. ENTRIES - 1) {
        if
        :: (entries_held >> i) & 1 -> term = term_of_entry[i]
        :: else
        fi
    }
}

inline append(n) {
    stream[n] = stream[n] | (1 << entries);
    term_of_entry[entries] = promised[n];
    entries++
}

/* Takes the next entry; or everything, by a full copy, if the source is in a later term. */
inline take(n, source) {
    term_of(stream[n], term_a);
    term_of(source, term_b);
    if
    :: IS_PREFIX(stream[n], source) ->
        j = source & ~stream[n];
        stream[n] = stream[n] | (j & -j)
    :: !IS_PREFIX(stream[n], source) && term_b > term_a -> stream[n] = source
    :: else
    fi
}

inline acknowledge(n, held) {
    for (i : 1 .. TERMS) {
        if
        :: i >= promised[n] -> acknowledged[i] = acknowledged[i] | held
        :: else
        fi
    }
}

inline step_down(n) {
    role[n] = replica;
    heard[n] = 0;
    best[n] = 0
}

/* Streams are ordered by their last term, then by their length. */
inline keep_if_newer(n, offered) {
    term_of(best[n], term_a);
    term_of(offered, term_b);
    if
    :: term_b > term_a || (term_b == term_a && IS_PREFIX(best[n], offered)) -> best[n] = offered
    :: else
    fi
}

#ifdef WITHOUT_FENCING
#define MAY_FOLLOW(n, p) true
#else
#define MAY_FOLLOW(n, p) (promised[p] >= promised[n])
#endif

/* A restarted primary may have lost what only the third daemon still has. */
#ifdef WITHOUT_DOUBTING_A_RESTART
#define IS_TRUSTED(n) true
#else
#define IS_TRUSTED(n) !is_restarted[n]
#endif

#ifdef WITHOUT_A_QUORUM
#define HAS_QUORUM(n) true
#else
#define HAS_QUORUM(n) (heard[n] & TRUSTED || (heard[n] & 7) == PEERS(n))
#endif

#ifdef WITHOUT_CATCHING_UP
#define HAS_CAUGHT_UP(n) true
#else
#define HAS_CAUGHT_UP(n) (stream[n] == best[n])
#endif

/* What daemon n does by itself, or on Sentinel's word. */
proctype daemon(byte n)
{
end:
    do
    :: d_step { /* a client writes */
        role[n] == primary && IS_TRUSTED(n) && entries < ENTRIES ->
        append(n);
#ifdef WITHOUT_WAITING
        acknowledge(n, stream[n]);
        skip
#endif
    }
    :: d_step { role[n] != replica -> step_down(n) } /* REPLICAOF, naming any other daemon */
    :: d_step { /* REPLICAOF NO ONE */
        role[n] == replica && promised[n] < TERMS ->
        role[n] = candidate;
        promised[n]++;
        best[n] = stream[n]
    }
    :: d_step { /* it bids again, having heard of a higher term */
        role[n] == candidate && promised[n] < TERMS ->
        promised[n]++;
        heard[n] = 0;
        best[n] = stream[n]
    }
    :: d_step { role[n] == candidate && stream[n] != best[n] -> take(n, best[n]) }
    :: d_step { /* it begins its term */
        role[n] == candidate && HAS_QUORUM(n) && HAS_CAUGHT_UP(n) && entries < ENTRIES ->
        role[n] = primary;
        is_restarted[n] = false;
        heard[n] = 0;
        best[n] = 0;
        append(n)
    }
    :: atomic { /* a power cut, or an old backup; its term is in a file of its own */
        role[n] == primary && !has_lost_once ->
        has_lost_once = true;
        is_restarted[n] = true;
        if
        :: stream[n] = stream[n] & 1
        :: stream[n] = stream[n] & 3
        :: stream[n] = 0
        :: skip
        fi;
        term_of(stream[n], term_a);
        if
        :: term_a < promised[n] -> role[n] = candidate; best[n] = stream[n]
        :: else
        fi
    }
    od
}

/* What daemon n does because of daemon p. */
proctype link(byte n; byte p)
{
end:
    do
    :: d_step { /* p asks it to hand over */
        role[p] == candidate && promised[p] > promised[n] ->
        step_down(n);
        promised[n] = promised[p];
        heard[p] = heard[p] | (1 << n) | (IS_TRUSTED(n) && IS_TRUSTED(p) -> TRUSTED : 0);
        keep_if_newer(p, stream[n])
    }
    :: d_step { /* it takes the stream, and acknowledges */
        role[n] == replica && role[p] == primary && IS_TRUSTED(p) && MAY_FOLLOW(n, p) ->
        promised[n] = (promised[p] > promised[n] -> promised[p] : promised[n]);
        take(n, stream[p]);
        term_of(stream[n], term_a);
        if
        :: IS_PREFIX(stream[n], stream[p]) && term_a == promised[p] -> acknowledge(p, stream[n])
        :: else
        fi;
        is_restarted[n] = is_restarted[n] && stream[n] != stream[p]
    }
    :: d_step { /* it accepts a restarted primary, which goes on once both replicas have */
        role[n] == replica && role[p] == primary && is_restarted[p] && MAY_FOLLOW(n, p) &&
        IS_PREFIX(stream[n], stream[p]) ->
        vouched = vouched | (1 << n);
        is_restarted[p] = vouched != PEERS(p)
    }
    od
}

/* A primary that takes writes has everything acknowledged in its term and before it. */
#define IS_WHOLE(n) \
    (role[n] != primary || !(IS_TRUSTED(n)) || IS_PREFIX(acknowledged[promised[n]], stream[n]))

init
{
    atomic {
        role[0] = primary;
        run daemon(0); run daemon(1); run daemon(2);
        run link(0, 1); run link(0, 2); run link(1, 0);
        run link(1, 2); run link(2, 0); run link(2, 1)
    }
end:
    atomic { !(IS_WHOLE(0) && IS_WHOLE(1) && IS_WHOLE(2)) -> assert(false) }
}
