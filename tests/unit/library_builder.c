// Building profiles from nothing. tests/library builds them from other profiles.
#include "library.h"

#include <stdlib.h>

static const struct pgokit_write_opts as_text = {
	.size = sizeof(as_text), .flags = PGOKIT_WRITE_TEXT | PGOKIT_WRITE_VTABLE_SYMBOLS
};

static struct pgokit_error *try_builder(uint32_t flags, struct pgokit_builder **out)
{
	return pgokit_builder_new(
		&(struct pgokit_builder_opts){ .size = sizeof(struct pgokit_builder_opts),
	                                       .flags = flags },
		out);
}

static struct pgokit_builder *new_builder(uint32_t flags)
{
	struct pgokit_builder *builder = NULL;

	assert_ok(try_builder(flags, &builder));
	return builder;
}

static struct pgokit_draft *new_draft(struct pgokit_builder *builder, const char *name,
                                      uint64_t hash)
{
	struct pgokit_draft *draft = NULL;

	assert_ok(pgokit_builder_add_function(builder, name, 99, hash, &draft));
	return draft;
}

// The builder must write what a merge of `text` does.
static void assert_writes(struct pgokit_builder *builder, const char *text)
{
	struct pgokit_merger *merger = NULL;
	void *built = NULL, *merged = NULL;
	size_t built_size = 0, merged_size = 0;

	assert_ok(pgokit_merger_new(NULL, &merger));
	assert_ok(pgokit_merger_add_buffer(merger, "text", text, strlen(text), 1));
	for (int is_text = 0; is_text < 2; is_text++) {
		const struct pgokit_write_opts *opts = is_text ? &as_text : NULL;
		assert_ok(pgokit_merger_write_buffer(merger, opts, &merged, &merged_size));
		assert_ok(pgokit_builder_write_buffer(builder, opts, &built, &built_size));
		assert_int_equal(built_size, merged_size);
		assert_memory_equal(built, merged, built_size);
		free(built);
		free(merged);
	}
	pgokit_merger_free(merger);
}

static void builds_counters(void **state)
{
	static const struct pgokit_value targets[] = { { "f", 0, 3 }, { "g", 0, 5 } };
	struct pgokit_builder *builder =
		new_builder(PGOKIT_PROFILE_IR | PGOKIT_PROFILE_ENTRY_FIRST);
	struct pgokit_draft *f = new_draft(builder, "f", 7);

	(void)state;
	assert_ok(pgokit_draft_set_counters(new_draft(builder, "g", 1), (uint64_t[]){ 2 }, 1));
	assert_ok(pgokit_draft_set_counters(new_draft(builder, "g", 1), (uint64_t[]){ 3 }, 1));
	assert_ok(pgokit_draft_set_counters(f, (uint64_t[]){ 10, 30 }, 2));
	assert_ok(pgokit_draft_add_site(f, PGOKIT_VALUE_VTABLE, 0, 0,
	                                &(struct pgokit_value){ "_ZTV1a", 0, 2 }, 1));
	assert_ok(pgokit_draft_add_site(f, PGOKIT_VALUE_CALL_TARGET, 0, 0, NULL, 0));
	assert_ok(pgokit_draft_add_site(f, PGOKIT_VALUE_MEMOP_SIZE, 0, 0,
	                                &(struct pgokit_value){ NULL, 8, 5 }, 1));
	assert_ok(pgokit_draft_add_site(f, PGOKIT_VALUE_CALL_TARGET, 0, 0, targets, 2));
	assert_writes(builder, ":ir\n:entry_first\nf\n7\n2\n10\n30\n"
	                       "3\n0\n2\n0\n2\ng:5\nf:3\n1\n1\n1\n8:5\n2\n1\n1\n_ZTV1a:2\n\n"
	                       "g\n1\n1\n5\n");
	pgokit_builder_free(builder);
}

static void bitmaps_keep_the_layout_of_their_release(void **state)
{
	static const uint32_t releases[][2] = { { 0, 0 }, { 18, 18 }, { 21, 19 }, { 23, 23 } };

	(void)state;
	for (size_t i = 0; i < sizeof(releases) / sizeof(releases[0]); i++) {
		const struct pgokit_builder_opts opts = { .size = sizeof(opts),
			                                  .flags = PGOKIT_PROFILE_FRONT_END,
			                                  .llvm_release = releases[i][0] };
		struct pgokit_builder *builder = NULL;
		struct pgokit_profile *profile = NULL;
		void *data = NULL;
		size_t size = 0;

		assert_ok(pgokit_builder_new(&opts, &builder));
		struct pgokit_draft *draft = new_draft(builder, "f", 7);
		struct pgokit_error *err = pgokit_draft_set_bitmap(draft, (uint8_t[]){ 0xf0 }, 1);
		if (opts.llvm_release) {
			assert_ok(err);
			assert_ok(pgokit_draft_set_counters(draft, (uint64_t[]){ 2 }, 1));
			assert_ok(pgokit_builder_write_buffer(builder, NULL, &data, &size));
			assert_ok(pgokit_profile_open_buffer("built", data, size, NULL, &profile));
			assert_int_equal(pgokit_profile_get_llvm_release(profile), releases[i][1]);
			assert_int_equal(*pgokit_function_get_bitmap(
						 pgokit_profile_next(profile, NULL), &size),
			                 0xf0);
		} else {
			assert_code(err, PGOKIT_ERROR_USAGE, "needs llvm_release");
		}
		free(data);
		pgokit_profile_free(profile);
		pgokit_builder_free(builder);
	}
}

static void builds_samples_and_goes_on_after_writing(void **state)
{
	struct pgokit_builder *builder = new_builder(PGOKIT_PROFILE_SAMPLES);
	struct pgokit_draft *top = new_draft(builder, "main", 0), *inlinee = NULL;

	(void)state;
	assert_ok(pgokit_draft_add_line(top, 9, 0, 1));
	assert_ok(pgokit_draft_add_site(top, PGOKIT_VALUE_CALL_TARGET, 2, 1,
	                                (struct pgokit_value[]){ { "g", 0, 2 }, { "g", 0, 4 } },
	                                2));
	assert_ok(pgokit_draft_add_line(top, 2, 1, 6));
	assert_ok(pgokit_draft_add_line(top, 9, 0, 2));
	assert_ok(pgokit_draft_set_head_samples(top, 4));
	for (int i = 0; i < 2; i++) {
		assert_ok(pgokit_draft_add_inlinee(top, 3, 0, "f", 0, 0, &inlinee));
		assert_ok(pgokit_draft_add_line(inlinee, 1, 0, 10));
	}
	assert_writes(builder, "main:29:4\n 2.1: 6 g:6\n 9: 3\n 3: f:20\n  1: 20\n");
	assert_ok(pgokit_draft_add_line(inlinee, 2, 0, 5));
	assert_ok(pgokit_draft_set_total(top, 1000));
	assert_writes(builder, "main:1000:4\n 2.1: 6 g:6\n 9: 3\n 3: f:25\n  1: 20\n  2: 5\n");
	pgokit_builder_free(builder);
}

static void builds_contexts_with_probes(void **state)
{
	struct pgokit_builder *builder =
		new_builder(PGOKIT_PROFILE_SAMPLES | PGOKIT_PROFILE_CALLING_CONTEXTS |
	                    PGOKIT_PROFILE_PSEUDO_PROBES);
	struct pgokit_draft *draft = new_draft(builder, "f", 9);

	(void)state;
	assert_ok(pgokit_draft_add_caller(draft, &(struct pgokit_caller){ "main", 0, 3, 0 }));
	assert_ok(pgokit_draft_add_line(draft, 1, 0, 4));
	assert_ok(pgokit_draft_set_attributes(draft, PGOKIT_ATTRIBUTE_WAS_INLINED));
	assert_writes(builder, "[main:3 @ f]:4:0\n 1: 4\n !CFGChecksum: 9\n !Attributes: 1\n");
	pgokit_builder_free(builder);
}

static void refuses_flags_that_make_no_sense(void **state)
{
	struct pgokit_builder *builder = NULL;

	(void)state;
	assert_code(pgokit_builder_new(NULL, &builder), PGOKIT_ERROR_USAGE, "exactly one");
	assert_code(try_builder(PGOKIT_PROFILE_IR | PGOKIT_PROFILE_SAMPLES, &builder),
	            PGOKIT_ERROR_USAGE, "exactly one");
	assert_code(try_builder(PGOKIT_PROFILE_IR | PGOKIT_PROFILE_PARTIAL, &builder),
	            PGOKIT_ERROR_USAGE, "another kind");
	assert_code(try_builder(PGOKIT_PROFILE_IR | 1 << 30, &builder), PGOKIT_ERROR_UNSUPPORTED,
	            "unknown");
	assert_null(builder);
}

static void refuses_what_counters_cannot_hold(void **state)
{
	struct pgokit_builder *builder = new_builder(PGOKIT_PROFILE_FRONT_END);
	struct pgokit_draft *draft = new_draft(builder, "f", 1);
	const struct pgokit_value named = { "g", 0, 1 };
	void *data = NULL;
	size_t size;

	(void)state;
	assert_code(pgokit_builder_add_function(builder, NULL, 5, 0, &draft), PGOKIT_ERROR_USAGE,
	            "needs a name");
	assert_code(pgokit_builder_add_function(builder, "", 0, 0, &draft), PGOKIT_ERROR_USAGE,
	            "empty");
	assert_code(pgokit_draft_add_line(draft, 1, 0, 1), PGOKIT_ERROR_USAGE,
	            "f: this is no sample");
	assert_code(pgokit_draft_add_site(draft, PGOKIT_VALUE_MEMOP_SIZE, 0, 0, &named, 1),
	            PGOKIT_ERROR_USAGE, "no name");
	assert_code(pgokit_draft_add_site(draft, PGOKIT_VALUE_VTABLE, 1, 0, &named, 1),
	            PGOKIT_ERROR_USAGE, "no offsets");
	assert_code(pgokit_draft_add_site(draft, PGOKIT_VALUE_VTABLE, 0, 0, &named, 65536),
	            PGOKIT_ERROR_USAGE, "limit is 65535");
	assert_code(pgokit_builder_write_buffer(builder, NULL, &data, &size), PGOKIT_ERROR_USAGE,
	            "f: an instrumentation record needs a counter");
	assert_ok(pgokit_draft_set_counters(draft, (uint64_t[]){ 2 }, 1));
	assert_writes(builder, "f\n1\n1\n2\n");
	pgokit_builder_free(builder);
}

static void refuses_what_samples_cannot_hold(void **state)
{
	struct pgokit_builder *builder = new_builder(PGOKIT_PROFILE_SAMPLES);
	struct pgokit_draft *draft = new_draft(builder, NULL, 0);
	struct pgokit_profile *profile = NULL;
	void *data = NULL;
	size_t size = 0;

	(void)state;
	assert_code(pgokit_builder_add_function(builder, "g", 0, 5, &draft), PGOKIT_ERROR_USAGE,
	            "PSEUDO_PROBES");
	assert_code(pgokit_draft_set_counters(draft, (uint64_t[]){ 2 }, 1), PGOKIT_ERROR_USAGE,
	            "no counters");
	assert_code(pgokit_draft_add_line(draft, 65536, 0, 1), PGOKIT_ERROR_USAGE,
	            "limit is 65535");
	assert_code(pgokit_draft_add_site(draft, PGOKIT_VALUE_MEMOP_SIZE, 0, 0, NULL, 0),
	            PGOKIT_ERROR_USAGE, "no sizes");
	assert_code(pgokit_draft_add_caller(draft, &(struct pgokit_caller){ "main", 0, 3, 0 }),
	            PGOKIT_ERROR_USAGE, "CALLING_CONTEXTS");
	assert_code(pgokit_draft_set_attributes(draft, 8), PGOKIT_ERROR_UNSUPPORTED, "unknown");
	for (int depth = 0; depth < 1024; depth++)
		assert_ok(pgokit_draft_add_inlinee(draft, 1, 0, "f", 0, 0, &draft));
	assert_code(pgokit_draft_add_inlinee(draft, 1, 0, "f", 0, 0, &draft), PGOKIT_ERROR_USAGE,
	            "limit is 1024");
	assert_code(pgokit_draft_set_head_samples(draft, 1), PGOKIT_ERROR_USAGE, "inlinee");
	assert_ok(pgokit_draft_add_line(draft, 1, 0, 7));
	assert_ok(pgokit_builder_write_buffer(builder, NULL, &data, &size));
	assert_ok(pgokit_profile_open_buffer("deep", data, size, NULL, &profile));
	assert_int_equal(pgokit_function_get_total(pgokit_profile_find_guid(profile, 99, NULL)), 7);
	pgokit_profile_free(profile);
	free(data);
	pgokit_builder_free(builder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(builds_counters),
		cmocka_unit_test(bitmaps_keep_the_layout_of_their_release),
		cmocka_unit_test(builds_samples_and_goes_on_after_writing),
		cmocka_unit_test(builds_contexts_with_probes),
		cmocka_unit_test(refuses_flags_that_make_no_sense),
		cmocka_unit_test(refuses_what_counters_cannot_hold),
		cmocka_unit_test(refuses_what_samples_cannot_hold),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
