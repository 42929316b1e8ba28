libmemcounter_a_SOURCES += \
	src/store/amount.c src/store/amount.h \
	src/store/binding.c \
	src/store/change.h \
	src/store/chunks.c src/store/chunks.h \
	src/store/cursor.h \
	src/store/deadlines.c src/store/deadlines.h \
	src/store/expiry.c src/store/expiry.h \
	src/store/filter.c src/store/filter.h \
	src/store/heap.c src/store/heap.h \
	src/store/indexes/btree.c src/store/indexes/btree.h \
	src/store/indexes/index.c src/store/indexes/index.h \
	src/store/indexes/orders.c src/store/indexes/orders.h \
	src/store/indexes/page.c src/store/indexes/page.h \
	src/store/indexes/sort_key.c src/store/indexes/sort_key.h \
	src/store/indexes/sorted.c src/store/indexes/sorted.h \
	src/store/in_place.h \
	src/store/internal.h \
	src/store/judy.c src/store/judy.h \
	src/store/key.h \
	src/store/kinds.c src/store/kinds.h \
	src/store/lanes.h \
	src/store/leaf.c src/store/leaf.h \
	src/store/leaf_outliers.c src/store/leaf_outliers.h \
	src/store/leaf_search.c src/store/leaf_search.h \
	src/store/lookahead.c src/store/lookahead.h \
	src/store/memory.c \
	src/store/names/bookmarks.c src/store/names/bookmarks.h \
	src/store/names/index.c src/store/names/index.h \
	src/store/names/names.c src/store/names/names.h \
	src/store/names/packing.c src/store/names/packing.h \
	src/store/names/texts.c src/store/names/texts.h \
	src/store/naming.c src/store/naming.h \
	src/store/node.c src/store/node.h \
	src/store/pattern.h \
	src/store/poison.h \
	src/store/pool.c src/store/pool.h \
	src/store/purge.c \
	src/store/removal.c src/store/removal.h \
	src/store/rows.c src/store/rows.h \
	src/store/spelling.c src/store/spelling.h \
	src/store/skew.c src/store/skew.h \
	src/store/store.c src/store/store.h \
	src/store/table.c src/store/table.h \
	src/store/tree.h \
	src/store/tree_grow.c \
	src/store/tree_remove.c \
	src/store/tree_seek.c \
	src/store/tree_sweep.c \
	src/store/walk.c src/store/walk.h
