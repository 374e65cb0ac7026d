// name_sort() against qsort(), on names that share long prefixes and hold extreme bytes.
#include "unit.h"

#include "base/numbers.h"
#include "format/names/name_sort.h"

enum {
	LONGEST = 600
};

static int compare_items(const void *left, const void *right)
{
	const struct named_item *a = left, *b = right;

	return a->name != b->name ? name_compare(a->name, b->name)
	                          : COMPARE((uintptr_t)a->item, (uintptr_t)b->item);
}

static const struct name *random_name(struct name_pool *pool, size_t shared, uint64_t *seed)
{
	static const char letters[] = { 0, 'a', 'b', '\xff' };
	size_t len = shared + mix_u64(++*seed) % 24;
	char text[LONGEST];

	memset(text, 'Z', shared);
	for (size_t i = shared; i < len; i++) {
		uint64_t bits = mix_u64(++*seed);
		text[i] = letters[(bits >> 8) % ARRAY_LEN(letters)];
		if (i > shared && bits % 4)
			text[i] = text[i - 1];
	}
	return name_pool_intern(pool, (struct str){ text, len });
}

static void check(size_t len, size_t shared, uint64_t seed)
{
	AUTO(name_pool_free) struct name_pool pool = NAME_POOL_INIT;
	AUTO_FREE struct named_item *ours = mem_array(len, sizeof(*ours));
	AUTO_FREE struct named_item *expected = mem_array(len, sizeof(*expected));

	for (size_t i = 0; i < len; i++)
		ours[i] = expected[i] =
			(struct named_item){ random_name(&pool, shared, &seed), &ours[i], 0 };
	name_sort(ours, len, compare_items, 1 + (unsigned)len % 3);
	qsort(expected, len, sizeof(*expected), compare_items);
	for (size_t i = 0; i < len; i++) {
		assert_ptr_equal(ours[i].name, expected[i].name);
		assert_ptr_equal(ours[i].item, expected[i].item);
	}
}

static void it_agrees_with_qsort(void **state)
{
	static const size_t prefixes[] = { 0, 5, 8, 100, LONGEST - 24 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		for (size_t len = 0; len < 5000; len = len * 3 / 2 + 1)
			check(len, prefixes[i], (len + i) << 32);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(it_agrees_with_qsort) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
