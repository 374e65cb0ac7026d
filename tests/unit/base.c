// The edges of the table, the cursor and number parsing.
#include "unit.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/memory.h"
#include "base/table.h"

static void table_keeps_repeated_keys_as_it_grows(void **state)
{
	enum {
		KEYS = 1000,
		REPEATS = 3
	};
	AUTO(table_free) struct table table = { 0 };
	size_t index;

	(void)state;
	assert_false(table_get_index(&table, 0, &index));
	for (size_t i = 0; i < (size_t)KEYS * REPEATS; i++)
		assert_true(table_add_index(&table, (uint64_t)(i / REPEATS) << 40, i));
	for (uint64_t key = 0; key <= KEYS; key++) {
		unsigned seen = 0;
		for (struct table_search search = table_search(key << 40);
		     table_next_index(&table, &search, &index); seen |= 1U << index % REPEATS)
			assert_int_equal(index / REPEATS, key);
		assert_int_equal(seen, key < KEYS ? (1U << REPEATS) - 1 : 0);
	}
}

static void leb_round_trips_and_rejects_overflow(void **state)
{
	uint64_t value;

	(void)state;
	for (unsigned shift = 0; shift < 64; shift++) {
		AUTO(buffer_free) struct buffer out = { 0 };
		buffer_leb(&out, UINT64_MAX >> shift);
		struct cursor in = cursor_new(buffer_contents(&out), "file", "part");
		struct cursor cut = in;
		assert_ok(cursor_leb(&in, &value));
		assert_int_equal(value, UINT64_MAX >> shift);
		assert_int_equal(cursor_left(&in), 0);
		cut.end--;
		assert_error(cursor_leb(&cut, &value), "file: ");
	}
	struct cursor in =
		cursor_new(str_from("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02"), "file", "part");
	assert_error(cursor_leb(&in, &value), "part");
}

static void a_count_whose_size_wraps_is_refused(void **state)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	size_t count;

	(void)state;
	buffer_u64(&out, (UINT64_C(1) << 61) + 1);
	buffer_u64(&out, 0);
	struct cursor in = cursor_new(buffer_contents(&out), "file", "part");
	assert_error(cursor_count(&in, 8, &count), "found 8");
}

static void numbers_must_be_whole_and_fit(void **state)
{
	static const char *const refused[] = { "", "-1", "1 ", "1x", "18446744073709551616" };
	uint64_t value;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(refused); i++)
		assert_false(str_to_u64(str_from(refused[i]), 10, &value));
	assert_true(str_to_u64(str_from("18446744073709551615"), 10, &value));
	assert_int_equal(value, UINT64_MAX);
	assert_true(str_to_u64(str_from("0x1F"), 0, &value));
	assert_int_equal(value, 31);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_keeps_repeated_keys_as_it_grows),
		cmocka_unit_test(leb_round_trips_and_rejects_overflow),
		cmocka_unit_test(a_count_whose_size_wraps_is_refused),
		cmocka_unit_test(numbers_must_be_whole_and_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
