// The helpers that many folders share: searching, signed numbers, words, paths and JSON.
#include "unit.h"

#include "base/cursor.h"
#include "base/io/path.h"
#include "base/memory.h"
#include "base/search.h"
#include "base/words.h"
#include "format/json.h"

static void assert_text(struct str found, const char *expected)
{
	if (!str_equal(found, str_from(expected)))
		fail_msg("expected '%s', found '%.*s'", expected, STR_ARGS(found));
}

static void lower_bound_agrees_with_a_scan(void **state)
{
	static const int items[] = { 1, 1, 2, 4, 4, 4, 7 };

	(void)state;
	for (size_t len = 0; len <= ARRAY_LEN(items); len++) {
		for (int key = 0; key <= 8; key++) {
			size_t expected = 0;
			while (expected < len && items[expected] < key)
				expected++;
			assert_int_equal(LOWER_BOUND(items, len, *item < key), expected);
		}
	}
}

static void signed_leb_extends_the_sign(void **state)
{
	static const struct {
		const char *bytes;
		int64_t value;
	} cases[] = {
		{ "\x3f", 63 },
		{ "\x40", -64 },
		{ "\x81\x01", 129 },
		{ "\xff\x7e", -129 },
		{ "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x7f", INT64_MIN },
	};
	uint64_t value;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct cursor in = cursor_new(str_from(cases[i].bytes), "file", "part"), cut = in;
		assert_ok(cursor_signed_leb(&in, &value));
		assert_int_equal(value, cases[i].value);
		cut.end--;
		assert_error(cursor_signed_leb(&cut, &value), "truncated");
	}
}

// `expected` has a bar after each word.
static void assert_words(const char *text, enum quoting quoting, const char *expected,
                         bool is_whole)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO(buffer_free) struct buffer joined = { 0 };
	AUTO_FREE struct text_list words = { 0 };
	bool is_complete;

	assert_true(words_split(str_from(text), quoting, &arena, &words, &is_complete));
	FOR_EACH(word, &words)
		buffer_printf(&joined, "%s|", *word);
	assert_text(buffer_contents(&joined), expected);
	assert_int_equal(is_complete, is_whole);
}

static void the_quotings_differ_only_in_backslashes(void **state)
{
	(void)state;
	for (enum quoting quoting = QUOTING_RESPONSE_FILE; quoting <= QUOTING_SHELL; quoting++) {
		assert_words(" a\t'b c'\"d\"\r\n'' e\\ f \"\\\"\" ", quoting, "a|b cd||e f|\"|",
		             true);
		assert_words("a 'b c", quoting, "a|b c|", false);
		assert_words(" \n", quoting, "", true);
	}
	assert_words("'a\\b' \"c\\d\"", QUOTING_RESPONSE_FILE, "ab|cd|", true);
	assert_words("'a\\b' \"c\\d\"", QUOTING_SHELL, "a\\b|c\\d|", true);
}

static void a_path_is_its_folder_joined_with_its_name(void **state)
{
	static const char *const cases[][3] = {
		{ "a", "", "a" },
		{ "/a", "/", "a" },
		{ "a/b/c", "a/b/", "c" },
		{ "a/", "a/", "" },
	};
	AUTO(arena_free) struct arena arena = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const char *path = cases[i][0];
		assert_text(path_folder(path), cases[i][1]);
		assert_string_equal(path_name(path), cases[i][2]);
		assert_string_equal(path_join_in(&arena, path_folder(path), path_name(path)), path);
	}
	assert_string_equal(path_resolve_in(&arena, str_from("a"), "b"), "a/b");
	assert_string_equal(path_resolve_in(&arena, str_from("a"), "/b"), "/b");
	assert_text(source_path_name(str_from("a/b\\c.c")), "c.c");
}

static void assert_json(struct json_writer json, const char *expected)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	json.out = &out;
	json_begin(&json, NULL, '{');
	json_begin(&json, "a", '[');
	json_end(&json, ']');
	json_begin(&json, "b", '[');
	json_number(&json, NULL, 1);
	json_string(&json, NULL, str_from("<\"\n\xff\xc3\xa9"));
	json_end(&json, ']');
	json_end(&json, '}');
	assert_text(buffer_contents(&out), expected);
}

#define ESCAPED "\"<\\\"\\u000a\\ufffd\xc3\xa9\""

static void json_is_laid_out_and_escaped_as_asked(void **state)
{
	(void)state;
	assert_json((struct json_writer){ 0 }, "{\"a\": [], \"b\": [1, " ESCAPED "]}");
	assert_json((struct json_writer){ .multiline_levels = JSON_ALL_LEVELS },
	            "{\n  \"a\": [],\n  \"b\": [\n    1,\n    " ESCAPED "\n  ]\n}");
	assert_json((struct json_writer){ .multiline_levels = 2, .has_hugging_ends = true },
	            "{\n  \"a\": [],\n  \"b\": [\n    1,\n    " ESCAPED "]\n}");
	assert_json((struct json_writer){ .is_compact = true, .is_for_html_script = true },
	            "{\"a\":[],\"b\":[1,\"\\u003c\\\"\\n\\\\xFF\xc3\xa9\"]}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lower_bound_agrees_with_a_scan),
		cmocka_unit_test(signed_leb_extends_the_sign),
		cmocka_unit_test(the_quotings_differ_only_in_backslashes),
		cmocka_unit_test(a_path_is_its_folder_joined_with_its_name),
		cmocka_unit_test(json_is_laid_out_and_escaped_as_asked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
