// Reading the parts of a profile beyond its counters and lines.
#include "library.h"

#include <stdlib.h>

static const char counters[] = ":csir\n"
			       "f\n7\n2\n10\n30\n$2\n0x1\n0xf0\n"
			       "2\n0\n2\n0\n2\ng:4\nelsewhere:9\n1\n1\n1\n8:5\n\n"
			       "g\n1\n1\n4\n\n"
			       "f\n1152921504606846983\n1\n500\n";
static const char samples[] = "main:130:3\n"
			      " 2.1: 100 g:60\n"
			      " 2.1: vtables _ZTV1a:5\n"
			      " 3.4: f:30\n"
			      "  1: 20\n"
			      "  2: 1234:10\n"
			      "   1: 10\n"
			      "  !Attributes: 2\n";

static uint32_t flags_of(const char *text)
{
	struct pgokit_profile *profile = open_text(text);
	uint32_t flags = pgokit_profile_get_flags(profile);

	pgokit_profile_free(profile);
	return flags;
}

static void flags_tell_the_kinds_apart(void **state)
{
	(void)state;
	assert_int_equal(flags_of("f\n1\n1\n1\n"), PGOKIT_PROFILE_FRONT_END);
	assert_int_equal(flags_of(":ir\n:entry_first\nf\n1\n1\n1\n"),
	                 PGOKIT_PROFILE_IR | PGOKIT_PROFILE_ENTRY_FIRST);
	assert_int_equal(flags_of(counters), PGOKIT_PROFILE_IR | PGOKIT_PROFILE_CONTEXT_SENSITIVE);
	assert_int_equal(flags_of("f:1:0\n 1: 1\n"), PGOKIT_PROFILE_SAMPLES);
	assert_int_equal(flags_of("[main:1 @ f]:1:0\n 1: 1\n !CFGChecksum: 9\n"),
	                 PGOKIT_PROFILE_SAMPLES | PGOKIT_PROFILE_CALLING_CONTEXTS |
	                         PGOKIT_PROFILE_PSEUDO_PROBES);
	assert_int_equal(flags_of("DataAccessProfiles:\n  KnownColdSymbols: [ x ]\n") &
	                         ~(uint32_t)PGOKIT_PROFILE_IR,
	                 PGOKIT_PROFILE_MEMPROF);
}

static void gives_bitmaps_and_value_sites(void **state)
{
	struct pgokit_profile *profile = open_text(counters);
	const struct pgokit_function *f = pgokit_profile_find(profile, "f", NULL);
	uint32_t offset, discriminator;
	struct pgokit_value value;
	size_t len;

	(void)state;
	assert_memory_equal(pgokit_function_get_bitmap(f, &len), "\x01\xf0", 2);
	assert_int_equal(len, 2);
	assert_true(pgokit_function_get_site(f, PGOKIT_VALUE_CALL_TARGET, 0, &offset,
	                                     &discriminator, &len));
	assert_int_equal(len, 0);
	assert_true(pgokit_function_get_site(f, PGOKIT_VALUE_CALL_TARGET, 1, &offset,
	                                     &discriminator, &len));
	assert_int_equal(len, 2);
	assert_false(pgokit_function_get_site(f, PGOKIT_VALUE_CALL_TARGET, 2, &offset,
	                                      &discriminator, &len));
	assert_false(
		pgokit_function_get_site(f, PGOKIT_VALUE_VTABLE, 0, &offset, &discriminator, &len));
	assert_false(pgokit_function_get_site(f, 77, 0, &offset, &discriminator, &len));

	assert_true(pgokit_function_get_value(f, PGOKIT_VALUE_CALL_TARGET, 1, 0, &value));
	assert_null(value.name);
	assert_int_equal(value.count, 9);
	assert_true(pgokit_function_get_value(f, PGOKIT_VALUE_CALL_TARGET, 1, 1, &value));
	assert_string_equal(value.name, "g");
	assert_ptr_equal(pgokit_profile_find_guid(profile, value.value, NULL),
	                 pgokit_profile_find(profile, "g", NULL));
	assert_false(pgokit_function_get_value(f, PGOKIT_VALUE_CALL_TARGET, 1, 2, &value));
	assert_true(pgokit_function_get_value(f, PGOKIT_VALUE_MEMOP_SIZE, 0, 0, &value));
	assert_int_equal(value.value, 8);
	assert_int_equal(value.count, 5);
	assert_null(pgokit_function_get_inlinee(f, 0, &offset, &discriminator));
	assert_int_equal(pgokit_function_get_head_samples(f), 0);
	pgokit_profile_free(profile);
}

static void gives_targets_and_inlinees_of_samples(void **state)
{
	struct pgokit_profile *profile = open_text(samples);
	const struct pgokit_function *top = pgokit_profile_find(profile, "main", NULL), *inlinee;
	uint32_t offset, discriminator;
	struct pgokit_value value;
	size_t len;

	(void)state;
	assert_int_equal(pgokit_function_get_head_samples(top), 3);
	assert_null(pgokit_function_get_bitmap(top, &len));
	assert_true(pgokit_function_get_value(top, PGOKIT_VALUE_CALL_TARGET, 0, 0, &value));
	assert_string_equal(value.name, "g");
	assert_int_equal(value.count, 60);
	assert_true(pgokit_function_get_site(top, PGOKIT_VALUE_VTABLE, 0, &offset, &discriminator,
	                                     &len));
	assert_true(offset == 2 && discriminator == 1 && len == 1);
	assert_false(pgokit_function_get_value(top, PGOKIT_VALUE_MEMOP_SIZE, 0, 0, &value));

	assert_null(pgokit_function_get_inlinee(top, 1, &offset, &discriminator));
	inlinee = pgokit_function_get_inlinee(top, 0, &offset, &discriminator);
	assert_true(offset == 3 && discriminator == 4);
	assert_string_equal(pgokit_function_get_name(inlinee), "f");
	assert_int_equal(pgokit_function_get_total(inlinee), 30);
	assert_int_equal(pgokit_function_get_attributes(inlinee), PGOKIT_ATTRIBUTE_SHOULD_INLINE);
	inlinee = pgokit_function_get_inlinee(inlinee, 0, &offset, &discriminator);
	assert_null(pgokit_function_get_name(inlinee));
	assert_int_equal(pgokit_function_get_guid(inlinee), 1234);
	pgokit_profile_free(profile);
}

static void gives_callers(void **state)
{
	struct pgokit_profile *profile = open_text("[main:3.1 @ g:2 @ f]:4:1\n 1: 4\n");
	const struct pgokit_function *f = pgokit_profile_find(profile, "f", NULL);
	struct pgokit_caller caller;

	(void)state;
	assert_true(pgokit_function_get_caller(f, 0, &caller));
	assert_string_equal(caller.name, "main");
	assert_true(caller.offset == 3 && caller.discriminator == 1);
	assert_true(pgokit_function_get_caller(f, 1, &caller));
	assert_string_equal(caller.name, "g");
	assert_false(pgokit_function_get_caller(f, 2, &caller));
	pgokit_profile_free(profile);
}

static void check_summary(const char *text, int context_sensitive, struct pgokit_summary expected,
                          uint64_t hot)
{
	struct pgokit_profile *profile = open_text(text);
	struct pgokit_summary *summary = NULL;
	uint64_t found = 0;

	assert_ok(pgokit_profile_summarize(profile, context_sensitive, &summary));
	pgokit_profile_free(profile);
	assert_memory_equal(summary, &expected, offsetof(struct pgokit_summary, cutoffs));
	for (size_t i = 0; i < summary->cutoff_count; i++)
		if (summary->cutoffs[i].parts_per_million == 990000)
			found = summary->cutoffs[i].min_count;
	assert_int_equal(found, hot);
	free(summary);
}

static void summarizes(void **state)
{
	(void)state;
	check_summary(counters, 0, (struct pgokit_summary){ 2, 3, 44, 30, 10, 30, NULL, 0 }, 4);
	check_summary(counters, 1, (struct pgokit_summary){ 1, 1, 500, 500, 500, 0, NULL, 0 }, 500);
	check_summary(samples, 0, (struct pgokit_summary){ 1, 3, 130, 100, 3, 0, NULL, 0 }, 10);
	check_summary(samples, 1, (struct pgokit_summary){ 0 }, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flags_tell_the_kinds_apart),
		cmocka_unit_test(gives_bitmaps_and_value_sites),
		cmocka_unit_test(gives_targets_and_inlinees_of_samples),
		cmocka_unit_test(gives_callers),
		cmocka_unit_test(summarizes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
