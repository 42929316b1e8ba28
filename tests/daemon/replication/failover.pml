/*
 * The rules of acknowledging, promoting and fencing, for a set of NODES members, 2 or 3.
 *
 * Sentinel and the operator are modelled as one adversary: at any moment it may promote any daemon,
 * or point any daemon at any other. So a promotion by hand that Sentinel then undoes is among the
 * runs. Only the order to go on without the other members is left out, since it gives writes up.
 * Any step may be put off for ever, which covers crashes, pauses and every cut of the network.
 * Once, a daemon may restart with the end of its stream lost (POWER_CUT) or with no files (WIPE).
 * Where --peers lists two, their survivor acknowledges alone. With NO_LIST it never does.
 *
 * A stream is a set of entries, one bit each, numbered in the order in which they were made. So
 * one stream is a prefix of another just when it is a subset. Entry 0 founded the set.
 *
 * Each WITHOUT_ macro takes one rule away, and must make the check fail.
 */
#ifndef TERMS
#define TERMS 3
#endif
#ifndef ENTRIES
#define ENTRIES (NODES == 2 -> 7 : 4)
#endif

mtype = { replica, candidate, primary };

mtype role[NODES] = replica;
byte stream[NODES] = 1;
byte promised[NODES] = 1; /* the highest term that it has promised to follow, or leads */
byte vote[NODES];         /* to whom */
bool is_doubted[NODES];   /* it has lost power, and nobody has vouched for its stream since */
byte heard[NODES];        /* a bit for each that has handed over, or accepted a doubted primary */
byte witnesses[NODES];    /* a candidate: those of them whose streams are whole */
byte best[NODES];         /* a candidate: the newest stream that one of them had */

bool has_failed_once;
byte is_new;      /* the bit of the daemon that has forgotten its promises */
byte surveyed;    /* the bits of those that it has heard from since */
byte survey_term; /* the highest term among them */

byte entries = 1;
byte term_of_entry[8] = 1;
byte author_of_entry[8];
byte made_alone;              /* the entries whose record has the primary as the only member */
byte acknowledged[TERMS + 1]; /* what clients were told, in that term or an earlier one */

hidden byte i, j, term_a, term_b;

#define BIT(n) (1 << (n))
#define OTHERS(n) ((BIT(NODES) - 1) & ~BIT(n))
#define IS_PREFIX(a, b) (((a) & ~(b)) == 0)
#define LAST(s) (((s) > 1) + ((s) > 3) + ((s) > 7) + ((s) > 15) + ((s) > 31) + ((s) > 63))
#define TERM(s) ((s) == 0 -> 0 : term_of_entry[LAST(s)])
#define IS_ALONE(s) ((made_alone & BIT(LAST(s))) != 0)
#define IS_AUTHOR(n) (author_of_entry[LAST(stream[n])] == (n))
#define MAY_REPLACE(a, b) (IS_PREFIX(a, b) || TERM(b) > TERM(a))

#ifdef WITHOUT_WAITING
#define WAITS false
#else
#define WAITS true
#endif

#if NODES == 2 && !defined NO_LIST
#define IS_PAIR true
#else
#define IS_PAIR false
#endif

inline acknowledge(n, held) {
    for (i : 1 .. TERMS) {
        if
        :: i >= promised[n] -> acknowledged[i] = acknowledged[i] | held
        :: else
        fi
    }
}

inline append(n, alone) {
    made_alone = made_alone | (alone -> BIT(entries) : 0);
    stream[n] = stream[n] | BIT(entries);
    term_of_entry[entries] = promised[n];
    author_of_entry[entries] = n;
    entries++;
    if
    :: IS_ALONE(stream[n]) || !WAITS -> acknowledge(n, stream[n])
    :: else
    fi;
    skip
}

/* Takes the next entry; or everything, by a full copy. */
inline take(n, source) {
    if
    :: stream[n] != 0 && IS_PREFIX(stream[n], source) ->
        j = source & ~stream[n];
        stream[n] = stream[n] | (j & -j)
    :: else -> stream[n] = source
    fi
}

inline become(n, new_role) {
    role[n] = new_role;
    heard[n] = 0;
    witnesses[n] = 0;
    best[n] = (new_role == candidate -> stream[n] : 0)
}

#ifdef WITHOUT_FENCING
#define IS_FENCED(n, p) false
#else
#define IS_FENCED(n, p) (promised[p] < promised[n])
#endif

#ifdef WITHOUT_ONE_VOTE_A_TERM
#define MAY_VOTE_AGAIN(n, p) (role[n] == replica)
#else
#define MAY_VOTE_AGAIN(n, p) (vote[n] == p || stream[n] == 0)
#endif

#ifdef WITHOUT_DOUBT
#define IS_TRUSTED(n) true
#else
#define IS_TRUSTED(n) !is_doubted[n]
#endif

#ifdef WITHOUT_A_SURVEY
#define KNOWS_CURRENT(n, p) true
#else
#define KNOWS_CURRENT(n, p) \
    (is_new != BIT(n) || (surveyed == OTHERS(n) && survey_term <= promised[p]))
#endif

#ifdef WITHOUT_BARRING_THE_OLD_PRIMARY
#define MAY_GO_ALONE(n) (IS_TRUSTED(n) && !IS_ALONE(stream[n]))
#else
#define MAY_GO_ALONE(n) (IS_ALONE(stream[n]) -> IS_AUTHOR(n) : IS_TRUSTED(n) && !IS_AUTHOR(n))
#endif

#if defined WITHOUT_A_QUORUM
#define HAS_QUORUM(n) true
#elif NODES == 2
#define HAS_QUORUM(n) (heard[n] == OTHERS(n) || MAY_GO_ALONE(n))
#else
#define HAS_QUORUM(n) (heard[n] == OTHERS(n) || (witnesses[n] != 0 && IS_TRUSTED(n)))
#endif

#ifdef WITHOUT_CATCHING_UP
#define HAS_CAUGHT_UP(n) true
#else
#define HAS_CAUGHT_UP(n) (stream[n] == best[n])
#endif

/* No rule can save what the failing daemon acknowledged alone, and holds alone. */
#define MAY_FAIL(n) (!has_failed_once && \
    (!IS_PAIR || IS_PREFIX(acknowledged[TERMS] & made_alone, stream[1 - (n)])))

/* What daemon n does by itself, or on an order. */
proctype daemon(byte n)
{
end:
    do
    :: d_step { /* a client writes */
        role[n] == primary && IS_TRUSTED(n) && entries < ENTRIES ->
        append(n, IS_ALONE(stream[n]))
    }
    :: d_step { /* the survivor of two takes the other back */
        role[n] == primary && IS_ALONE(stream[n]) && entries < ENTRIES -> append(n, false)
    }
    :: d_step { role[n] != replica -> become(n, replica) } /* REPLICAOF, naming any other daemon */
    :: d_step { /* REPLICAOF NO ONE; or it bids again, having met a later term */
        stream[n] != 0 && promised[n] < TERMS ->
        promised[n]++;
        vote[n] = n;
        become(n, candidate)
    }
    :: d_step { role[n] == candidate && stream[n] != best[n] -> take(n, best[n]) }
    :: d_step { /* it begins its term */
        role[n] == candidate && HAS_QUORUM(n) && HAS_CAUGHT_UP(n) && entries < ENTRIES ->
        append(n, IS_PAIR && (heard[n] == 0 || is_new != 0));
        is_doubted[n] = false;
        become(n, primary)
    }
#ifdef POWER_CUT
    :: atomic { /* or an old backup; its promise is in a file of its own */
        MAY_FAIL(n) && !IS_ALONE(stream[n]) ->
        has_failed_once = true;
        is_doubted[n] = true;
        if /* the record that ends a time alone is synced */
        :: !IS_ALONE(stream[n] & 1) && made_alone == 0 -> stream[n] = stream[n] & 1
        :: !IS_ALONE(stream[n] & 3) && made_alone < 4 -> stream[n] = stream[n] & 3
        :: !IS_ALONE(stream[n] & 7) && made_alone < 8 -> stream[n] = stream[n] & 7
        :: skip
        fi;
        if
        :: role[n] == replica
        :: role[n] != replica && TERM(stream[n]) < promised[n] -> become(n, candidate)
        :: else -> become(n, role[n])
        fi
    }
#endif
#ifdef WIPE
    :: d_step {
        MAY_FAIL(n) ->
        has_failed_once = true;
        is_new = BIT(n);
        stream[n] = 0;
        promised[n] = 0;
        vote[n] = n;
#ifdef WITHOUT_WAITING_TO_FOUND
        promised[n] = 1;
        become(n, primary)
#else
        become(n, replica) /* it founds nothing, since another has data */
#endif
    }
#endif
    od
}

/* What daemon n does because of daemon p. */
proctype link(byte n; byte p)
{
end:
    do
    :: d_step { /* p asks it to hand over */
        role[p] == candidate &&
        (promised[p] > promised[n] || (promised[p] == promised[n] && MAY_VOTE_AGAIN(n, p))) ->
        become(n, replica);
        promised[n] = promised[p];
        vote[n] = p;
        heard[p] = heard[p] | BIT(n);
        witnesses[p] = witnesses[p] | (stream[n] != 0 && IS_TRUSTED(n) -> BIT(n) : 0);
        term_a = TERM(best[p]);
        term_b = TERM(stream[n]);
        if /* streams are ordered by their last term, then by their length */
        :: term_b > term_a || (term_b == term_a && stream[n] > best[p]) -> best[p] = stream[n]
        :: else
        fi
    }
    :: d_step { /* having no files, it asks p for its term */
        is_new == BIT(n) ->
        surveyed = surveyed | BIT(p);
        survey_term = (promised[p] > survey_term -> promised[p] : survey_term)
    }
    :: d_step { /* it takes the stream, and acknowledges */
        role[n] == replica && role[p] == primary && IS_TRUSTED(p) && KNOWS_CURRENT(n, p) &&
        (stream[n] == 0 || !IS_FENCED(n, p)) && MAY_REPLACE(stream[n], stream[p]) ->
        promised[n] = promised[p];
        vote[n] = p;
        take(n, stream[p]);
        if
        :: is_new == BIT(n) -> is_new = 0; surveyed = 0; survey_term = 0
        :: else
        fi;
        if
        :: TERM(stream[n]) == promised[p] -> acknowledge(p, stream[n])
        :: else
        fi;
        is_doubted[n] = is_doubted[n] && stream[n] != stream[p]
    }
    :: d_step { /* it accepts a doubted primary, which goes on once all have */
        role[n] == replica && role[p] == primary && is_doubted[p] && !IS_FENCED(n, p) &&
        MAY_REPLACE(stream[n], stream[p]) ->
        promised[n] = promised[p];
        vote[n] = p;
        heard[p] = heard[p] | BIT(n);
        is_doubted[p] = heard[p] != OTHERS(p)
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
        run daemon(0); run daemon(1); run link(0, 1); run link(1, 0);
#if NODES == 3
        run daemon(2); run link(0, 2); run link(2, 0); run link(1, 2); run link(2, 1)
#endif
    }
end:
    atomic { !(IS_WHOLE(0) && IS_WHOLE(1) && IS_WHOLE(NODES - 1)) -> assert(false) }
}
