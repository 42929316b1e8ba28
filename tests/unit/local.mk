# The cmocka programs that `make check` runs.
UNIT_TESTS = \
	tests/unit/test_footprint \
	tests/unit/test_groups \
	tests/unit/test_indexes \
	tests/unit/test_names \
	tests/unit/test_numbers \
	tests/unit/test_parser \
	tests/unit/test_sketch \
	tests/unit/test_store
UNIT_LIBS = libmemcounter.a $(MCR_LIBS) -lcmocka
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

tests_unit_test_footprint_SOURCES = tests/unit/test_footprint.c tests/unit/unit.h
tests_unit_test_footprint_LDADD = $(UNIT_LIBS)
tests_unit_test_groups_SOURCES = tests/unit/test_groups.c tests/unit/unit.h
tests_unit_test_groups_LDADD = $(UNIT_LIBS)
tests_unit_test_indexes_SOURCES = tests/unit/test_indexes.c tests/unit/unit.h
tests_unit_test_indexes_LDADD = $(UNIT_LIBS)
tests_unit_test_names_SOURCES = tests/unit/test_names.c tests/unit/unit.h
tests_unit_test_names_LDADD = $(UNIT_LIBS)
tests_unit_test_numbers_SOURCES = tests/unit/test_numbers.c tests/unit/unit.h
tests_unit_test_numbers_LDADD = $(UNIT_LIBS)
tests_unit_test_parser_SOURCES = tests/unit/test_parser.c tests/unit/unit.h
tests_unit_test_parser_LDADD = $(UNIT_LIBS)
tests_unit_test_sketch_SOURCES = tests/unit/test_sketch.c tests/unit/unit.h
tests_unit_test_sketch_LDADD = $(UNIT_LIBS)
tests_unit_test_store_SOURCES = tests/unit/test_store.c tests/unit/unit.h tests/unit/model.c tests/unit/model.h
tests_unit_test_store_LDADD = $(UNIT_LIBS)
