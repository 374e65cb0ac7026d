// MD5 in vector lanes against libmd's, which takes one name at a time.
#include "unit.h"

#include "base/memory.h"
#include "format/names/name_hash.h"
#include "random.h"

static void check(size_t count, size_t shortest, size_t spread, uint64_t seed)
{
	AUTO_FREE struct str *texts = mem_array(count, sizeof(*texts));
	AUTO_FREE uint64_t *best = mem_array(count, 8), *portable = mem_array(count, 8);

	// Each name has its own allocation, so that the sanitizer sees a read past its end.
	for (size_t i = 0; i < count; i++) {
		size_t len = shortest + random_below(&seed, spread);
		char *text = mem_array(len, 1);
		for (size_t at = 0; at < len; at++)
			text[at] = (char)random_bits(&seed);
		texts[i] = (struct str){ text, len };
	}
	name_hash_many(texts, count, best);
	name_hash_many_portable(texts, count, portable);
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(best[i], name_hash(texts[i]));
		assert_int_equal(portable[i], best[i]);
		free((void *)texts[i].data);
	}
}

static void every_length_is_padded_rightly(void **state)
{
	(void)state;
	for (size_t len = 0; len < 260; len++)
		check(25, len, 1, len);
}

static void lanes_take_names_of_mixed_lengths(void **state)
{
	(void)state;
	for (size_t count = 0; count < 70; count++)
		check(count, 0, count % 7 ? 300 : 20000, count);
	// More names than are sorted at once, and groups whose lengths are all too great to sort.
	check(2000, 0, 300, 1);
	check(962, 0, 300, 2);
	check(100, 3000, 3000, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_length_is_padded_rightly),
		                            cmocka_unit_test(lanes_take_names_of_mixed_lengths) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
