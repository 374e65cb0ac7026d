// pgokit_profile_open_functions(), against reading the whole file.
#include "library.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io/input.h"
#include "base/memory.h"
#include "random.h"

#define INDEXED INPUTS "instr/llvm19-vtable.profdata"

static char path[] = "/tmp/pgokit-lookup-XXXXXX";
static int descriptor;

static void save(const void *data, size_t size)
{
	assert_int_equal(pwrite(descriptor, data, size, 0), size);
	assert_int_equal(ftruncate(descriptor, (off_t)size), 0);
}

// Saves the merge of one input, in the format of a release.
static void save_merged(struct str input, uint32_t release)
{
	const struct pgokit_write_opts opts = { sizeof(opts), release,
		                                PGOKIT_WRITE_VTABLE_SYMBOLS };
	struct pgokit_merger *merger;
	void *data;
	size_t size;

	assert_ok(pgokit_merger_new(NULL, &merger));
	assert_ok(pgokit_merger_add_buffer(merger, "input", input.data, input.len, 1));
	assert_ok(pgokit_merger_write_buffer(merger, &opts, &data, &size));
	save(data, size);
	free(data);
	pgokit_merger_free(merger);
}

static void describe_sites(const struct pgokit_function *function, enum pgokit_value_kind kind,
                           struct buffer *out)
{
	struct pgokit_value value;
	uint32_t offset, discriminator;
	size_t len;

	for (size_t site = 0;
	     pgokit_function_get_site(function, kind, site, &offset, &discriminator, &len); site++)
		for (size_t i = 0; pgokit_function_get_value(function, kind, site, i, &value); i++)
			buffer_printf(out, " %d/%zu:%s=%" PRIu64 "*%" PRIu64, kind, site,
			              value.name ? value.name : "", value.value, value.count);
}

static void describe(const struct pgokit_function *function, struct buffer *out)
{
	const struct pgokit_function *inlinee;
	struct pgokit_caller caller;
	uint32_t offset, discriminator;
	uint64_t count;
	size_t len;

	buffer_printf(out, "(%s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu32,
	              pgokit_function_get_name(function), pgokit_function_get_hash(function),
	              pgokit_function_get_total(function),
	              pgokit_function_get_head_samples(function),
	              pgokit_function_get_attributes(function));
	const void *bytes = pgokit_function_get_counters(function, &len);
	buffer_hex(out, (struct str){ bytes, len * sizeof(uint64_t) });
	bytes = pgokit_function_get_bitmap(function, &len);
	buffer_hex(out, (struct str){ bytes, len });
	for (size_t i = 0; pgokit_function_get_line(function, i, &offset, &discriminator, &count);
	     i++)
		buffer_printf(out, " %" PRIu32 ".%" PRIu32 ":%" PRIu64, offset, discriminator,
		              count);
	for (size_t i = 0; pgokit_function_get_caller(function, i, &caller); i++)
		buffer_printf(out, " %s:%" PRIu32, caller.name, caller.offset);
	for (unsigned kind = PGOKIT_VALUE_CALL_TARGET; kind <= PGOKIT_VALUE_VTABLE; kind++)
		describe_sites(function, kind, out);
	for (size_t i = 0;
	     (inlinee = pgokit_function_get_inlinee(function, i, &offset, &discriminator)); i++)
		describe(inlinee, out);
	buffer_char(out, ')');
}

// `part` must have the records of this function, and no others.
static void assert_same_records(const struct pgokit_profile *whole,
                                const struct pgokit_profile *part, uint64_t guid)
{
	AUTO(buffer_free) struct buffer expected = { 0 }, found = { 0 };

	for (const struct pgokit_function *it = NULL;
	     (it = pgokit_profile_find_guid(whole, guid, it));)
		describe(it, &expected);
	for (const struct pgokit_function *it = NULL; (it = pgokit_profile_next(part, it));)
		describe(it, &found);
	buffer_char(&expected, '\0');
	buffer_char(&found, '\0');
	assert_string_equal(found.data, expected.data);
}

static void assert_same_summary(const struct pgokit_profile *whole,
                                const struct pgokit_profile *part, int context_sensitive)
{
	struct pgokit_summary *expected, *found;

	assert_ok(pgokit_profile_summarize(whole, context_sensitive, &expected));
	assert_ok(pgokit_profile_summarize(part, context_sensitive, &found));
	assert_memory_equal(found, expected, offsetof(struct pgokit_summary, cutoffs));
	assert_int_equal(found->cutoff_count, expected->cutoff_count);
	assert_memory_equal(found->cutoffs, expected->cutoffs,
	                    found->cutoff_count * sizeof(*found->cutoffs));
	free(expected);
	free(found);
}

static void check_every_function(const char *file)
{
	struct pgokit_profile *whole, *part;
	size_t turn = 0;

	assert_ok(pgokit_profile_open_file(file, NULL, &whole));
	for (const struct pgokit_function *it = NULL; (it = pgokit_profile_next(whole, it));) {
		uint64_t guid = pgokit_function_get_guid(it);
		const struct pgokit_function_key by_name = { pgokit_function_get_name(it), 1 };
		const struct pgokit_function_key key =
			turn++ % 2 ? by_name : (struct pgokit_function_key){ NULL, guid };
		const struct pgokit_function_key keys[] = { key, { "no such function", 0 }, key };
		assert_ok(pgokit_profile_open_functions(file, keys, ARRAY_LEN(keys), NULL, &part));
		assert_same_records(whole, part, guid);
		pgokit_profile_free(part);
	}
	assert_int_not_equal(turn, 0);
	assert_ok(pgokit_profile_open_functions(file, NULL, 0, NULL, &part));
	assert_null(pgokit_profile_next(part, NULL));
	assert_int_equal(pgokit_profile_get_flags(part), pgokit_profile_get_flags(whole));
	// The stored summary of a front-end profile leaves some functions out.
	if (!(pgokit_profile_get_flags(whole) & PGOKIT_PROFILE_FRONT_END)) {
		assert_same_summary(whole, part, 0);
		assert_same_summary(whole, part, 1);
	}
	pgokit_profile_free(part);
	pgokit_profile_free(whole);
}

static void finds_every_function_of_the_fixtures(void **state)
{
	AUTO(input_free) struct input file = { 0 };
	struct str bytes;
	glob_t fixtures;

	(void)state;
	assert_int_equal(glob(INPUTS "instr/*.profdata", 0, NULL, &fixtures), 0);
	assert_int_equal(glob(INPUTS "instr/clang23-*.profraw", GLOB_APPEND, NULL, &fixtures), 0);
	for (size_t i = 0; i < fixtures.gl_pathc; i++)
		check_every_function(fixtures.gl_pathv[i]);
	globfree(&fixtures);
	assert_ok(input_read_file(&file, INDEXED, &bytes));
	for (uint32_t release = 11; release <= 23; release++) {
		save_merged(bytes, release);
		check_every_function(path);
	}
}

static void write_samples(uint64_t *seed, bool has_contexts, bool has_probes, struct buffer *out)
{
	for (unsigned i = 0; i < 24; i++) {
		unsigned other = random_below(seed, 30), count = random_below(seed, 999);
		if (has_contexts)
			buffer_printf(out, "[f%u:%u @ f%u]", other, i, i / 2);
		else
			buffer_printf(out, "f%u", i);
		buffer_printf(out, ":%u:%u\n 1: %u f%u:%u\n", 3 * count, i, count, other, count);
		if (!has_contexts && count % 2)
			buffer_printf(out, " 2: f%u:%u\n  1: %u\n%s", other, count, count,
			              has_probes ? "  !CFGChecksum: 5\n" : "");
		if (has_probes)
			buffer_printf(out, " !CFGChecksum: %u\n", count + 1);
	}
}

static void finds_every_sampled_function(void **state)
{
	static const uint32_t releases[] = { 13, 14, 22 };
	uint64_t seed = 1;

	(void)state;
	for (unsigned kind = 0; kind < 4; kind++) {
		AUTO(buffer_free) struct buffer text = { 0 };
		write_samples(&seed, kind & 1, kind & 2, &text);
		save(text.data, text.len);
		check_every_function(path);
		for (size_t i = 0; i < ARRAY_LEN(releases); i++) {
			save_merged(buffer_contents(&text), releases[i]);
			check_every_function(path);
		}
	}
}

// Returns whether the look-up failed. If it does not, it must find the function.
static bool is_refused(const char *name)
{
	struct pgokit_profile *part;
	struct pgokit_error *err = pgokit_profile_open_functions(
		path, &(struct pgokit_function_key){ name, 0 }, 1, NULL, &part);

	if (err) {
		assert_int_not_equal(err->code, ERROR_NO_MEMORY);
		assert_error(err, path);
		return true;
	}
	assert_non_null(pgokit_profile_find(part, name, NULL));
	pgokit_profile_free(part);
	return false;
}

static void damage_never_hides_a_function(void **state)
{
	static const char text[] =
		":ir\na\n1\n1\n5\n\nb\n1\n1\n6\n\nmain\n1\n2\n7\n8\n\nd\n1\n1\n9\n\ne\n1\n1\n2\n";
	AUTO(input_free) struct input file = { 0 };
	size_t unseen = 0, seen = 0;
	struct pgokit_profile *whole;
	struct str bytes;

	(void)state;
	save_merged(str_from(text), 22);
	assert_ok(input_read_file(&file, path, &bytes));
	for (size_t at = sizeof(uint64_t); at < bytes.len; at++) {
		const char original = bytes.data[at];
		const char changes[] = { 0, (char)(original + 1), (char)((uint8_t)original / 2) };
		for (size_t i = 0; i < ARRAY_LEN(changes); i++) {
			if (changes[i] == original)
				continue;
			file.head.data[at] = changes[i];
			save(bytes.data, bytes.len);
			bool refused = is_refused("main");
			struct pgokit_error *err = pgokit_profile_open_file(path, NULL, &whole);
			seen += refused;
			unseen += err && !refused;
			if (!err)
				pgokit_profile_free(whole);
			error_free(err);
		}
		file.head.data[at] = original;
		save(bytes.data, at);
		assert_true(is_refused("main"));
	}
	// Damage to another function shows that it was not read.
	assert_true(seen > 50 && unseen > 50);
}

static void outlives_its_file_but_is_no_model(void **state)
{
	struct pgokit_builder_opts opts = { .size = sizeof(opts) };
	const struct pgokit_function_key key = { "f", 0 };
	struct pgokit_builder *builder;
	struct pgokit_profile *part;

	(void)state;
	save_merged(str_from(":ir\nf\n1\n1\n5\n"), 22);
	assert_ok(pgokit_profile_open_functions(path, &key, 1, NULL, &part));
	save("", 0);
	assert_int_equal(pgokit_function_get_total(pgokit_profile_find(part, "f", NULL)), 5);
	assert_int_equal(pgokit_profile_get_llvm_release(part), 22);
	opts.like = part;
	assert_code(pgokit_builder_new(&opts, &builder), PGOKIT_ERROR_USAGE, "whole profile");
	pgokit_profile_free(part);
	assert_code(pgokit_profile_open_functions(INPUTS "absent", &key, 1, NULL, &part),
	            PGOKIT_ERROR_SYSTEM, "absent");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_every_function_of_the_fixtures),
		cmocka_unit_test(finds_every_sampled_function),
		cmocka_unit_test(damage_never_hides_a_function),
		cmocka_unit_test(outlives_its_file_but_is_no_model),
	};

	if ((descriptor = mkstemp(path)) < 0)
		return 1;
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	unlink(path);
	return failed;
}
