// A merge reads most functions as outlines, with scanners of its own. Whatever the bytes, it must
// give the same sum or the same error as the ordinary readers.
#include "sample/add.h"
#include "sample/merge/merge.h"
#include "unit.h"

// The scanners leave the end of a file alone, so a long function follows those that are tested.
static const char source[] =
	"main:900:1\n 1: 123456789012 f:30 a::b c:10\n 2.1: 0 77:1\n 3: f:50\n  1: 50\n  4: 77:9\n"
	"   0: 9 g:18446744073709551615\n 3: g:7\n  2: 7\n 5: vtablesx:1\nf:5:5\n 0: 5\n"
	"last:0:0\n 1: 0\n 2: 0\n 3: 0\n 4: 0\n 5: 0\n 6: 0\n 7: 0\n 8: 0\n 9: 0\n 10: 0\n";

static struct pgokit_error *add_file(struct sample_merger *merger, struct str bytes, bool outlines,
                                     uint64_t weight)
{
	AUTO(sample_profile_free) struct sample_profile part = { .names = merger->sum.names };
	// An exact copy lets AddressSanitizer see any read past the end.
	AUTO_FREE char *copy = mem_array(bytes.len, 1);
	struct input in = { .path = "in", .size = bytes.len, .head = { copy, bytes.len } };
	struct sample_outlet outlet = { outlines ? merger : NULL, weight, false };

	memcpy(copy, bytes.data, bytes.len);
	struct pgokit_error *err = sample_read_input(&in, outlet, &part, NULL);
	return err ? err : sample_merger_add(merger, &part, weight, "in", 0);
}

// Leaves the sum or the error in `out`, and returns how many functions were added as outlines.
static size_t merge(struct str first, struct str second, bool outlines, enum sample_format format,
                    struct buffer *out)
{
	AUTO(name_pool_free) struct name_pool names = NAME_POOL_INIT;
	AUTO(sample_merger_free) struct sample_merger merger = SAMPLE_MERGER_INIT(&names);
	const struct sample_write_options options = { .format = format };
	struct pgokit_error *err;

	out->len = 0;
	if (!(err = add_file(&merger, first, outlines, 1)))
		err = add_file(&merger, second, outlines, 3);
	size_t count = merger.outlines.functions.len;
	if (err || (err = sample_merger_finish(&merger)) ||
	    (err = sample_profile_settle(&merger.sum, NULL)) ||
	    (err = sample_write(&merger.sum, &options, NULL, out)))
		buffer_text(out, err->message);
	error_free(err);
	return count;
}

static void check(struct str first, struct str second)
{
	AUTO(buffer_free) struct buffer expected = { 0 };
	AUTO(buffer_free) struct buffer got = { 0 };

	assert_int_equal(merge(first, second, false, SAMPLE_FORMAT_EXTBINARY, &expected), 0);
	merge(first, second, true, SAMPLE_FORMAT_EXTBINARY, &got);
	assert_int_equal(got.len, expected.len);
	assert_memory_equal(got.data, expected.data, got.len);
}

static void check_changes(struct str intact, struct str replacements)
{
	AUTO(buffer_free) struct buffer changed = { 0 };

	assert_true(merge(intact, intact, true, SAMPLE_FORMAT_TEXT, &changed) > 0);
	for (size_t at = 0; at < intact.len; at++) {
		check(intact, (struct str){ intact.data, at });
		// Each byte is replaced by each of the others, and then left out.
		for (size_t i = 0; i <= replacements.len; i++) {
			changed.len = 0;
			buffer_bytes(&changed, intact.data, at);
			buffer_bytes(&changed, replacements.data + i, i < replacements.len);
			buffer_str(&changed, str_skip(intact, at + 1));
			if (at % 2)
				check(intact, buffer_contents(&changed));
			else
				check(buffer_contents(&changed), intact);
		}
	}
}

static void test_text(void **state)
{
	(void)state;
	check_changes(str_from(source), str_from(" \t\r\n:.09a#![\xef"));
}

static void test_binary(void **state)
{
	static const char bytes[] = { 0, 1, 2, 5, 0x7f, (char)0x80, (char)0xff };
	AUTO(buffer_free) struct buffer file = { 0 };

	(void)state;
	merge(str_from(source), str_from(""), false, SAMPLE_FORMAT_EXTBINARY, &file);
	check_changes(buffer_contents(&file), (struct str){ bytes, sizeof(bytes) });
}

// An outline has room for 63 levels, and deeper functions go to the ordinary readers.
static void test_depth(void **state)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	AUTO(buffer_free) struct buffer binary = { 0 };

	(void)state;
	for (size_t depth = SAMPLE_OUTLINE_MAX_DEPTH - 1; depth < SAMPLE_OUTLINE_MAX_DEPTH + 3;
	     depth++) {
		text.len = 0;
		buffer_text(&text, "deep:1000:1\n");
		for (size_t level = 1; level <= depth + 1; level++) {
			buffer_fill(&text, ' ', level);
			buffer_text(&text,
			            level <= depth ? "65535.4294967295: f:1\n" : "1: 1 g:1\n");
		}
		buffer_text(&text, source);
		merge(buffer_contents(&text), str_from(""), false, SAMPLE_FORMAT_EXTBINARY,
		      &binary);
		check(buffer_contents(&text), buffer_contents(&binary));
		check(buffer_contents(&binary), buffer_contents(&text));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_text),
		                            cmocka_unit_test(test_binary),
		                            cmocka_unit_test(test_depth) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
