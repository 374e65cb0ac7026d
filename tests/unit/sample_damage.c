// Cut and damaged sample profiles give an error, or a profile that can be written again.
#include "sample/add.h"
#include "sample/file.h"
#include "unit.h"

static const char *const sources[] = {
	"main:90:1\n 1: 40 f:30 g:10\n 1: vtables t:4\n 2.1: f:50\n  1: 50\n  !CFGChecksum: 3\n"
	" !CFGChecksum: 7\nf:5:5\n 0: 5\n !CFGChecksum: 3\n",
	"[main:1 @ f:2.3 @ g]:9:1\n 1: 9 h:9\n !Attributes: 2\n[main]:4:0\n 1: 4\n",
};

static const struct sample_write_options writers[] = {
	{ .format = SAMPLE_FORMAT_TEXT },
	{ .format = SAMPLE_FORMAT_BINARY },
	{ .split_layout = true },
	{ .use_md5 = true },
	{ .compress = true },
	{ .release = 13 },
};

static struct pgokit_error *convert(struct str bytes, const struct sample_write_options *options,
                                    struct buffer *out)
{
	AUTO(name_pool_free) struct name_pool names = NAME_POOL_INIT;
	AUTO(sample_profile_free) struct sample_profile profile = { .names = &names };
	// An exact copy lets AddressSanitizer see any read past the end.
	AUTO_FREE char *copy = mem_array(bytes.len, 1);

	memcpy(copy, bytes.data, bytes.len);
	struct pgokit_error *err =
		sample_read((struct str){ copy, bytes.len }, "in", &profile, NULL);
	if (err || (err = sample_profile_settle(&profile, NULL)))
		return err;
	out->len = 0;
	return sample_write(&profile, options, NULL, out);
}

static void check_damaged(struct str bytes)
{
	AUTO(buffer_free) struct buffer once = { 0 };
	AUTO(buffer_free) struct buffer twice = { 0 };
	struct pgokit_error *err = convert(bytes, &writers[0], &once);

	if (err) {
		assert_int_not_equal(err->code, ERROR_NO_MEMORY);
		error_free(err);
		return;
	}
	assert_ok(convert(buffer_contents(&once), &writers[0], &twice));
}

static void check_file(struct buffer *file, bool is_text)
{
	static const uint8_t flips[] = { 0x01, 0x02, 0x20, 0x7f, 0x80, 0xff };
	AUTO(buffer_free) struct buffer out = { 0 };

	for (size_t at = 1; at < file->len; at++) {
		struct str cut = { file->data, at };
		if (is_text)
			check_damaged(cut);
		else
			assert_error(convert(cut, &writers[0], &out), "in:");
		for (size_t i = 0; i < ARRAY_LEN(flips); i++) {
			((uint8_t *)file->data)[at] ^= flips[i];
			check_damaged(buffer_contents(file));
			((uint8_t *)file->data)[at] ^= flips[i];
		}
	}
}

static void test_every_byte(void **state)
{
	AUTO(buffer_free) struct buffer file = { 0 };

	(void)state;
	for (size_t source = 0; source < ARRAY_LEN(sources); source++) {
		for (size_t writer = 0; writer < ARRAY_LEN(writers); writer++) {
			assert_ok(convert(str_from(sources[source]), &writers[writer], &file));
			check_file(&file, writers[writer].format == SAMPLE_FORMAT_TEXT);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_every_byte) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
