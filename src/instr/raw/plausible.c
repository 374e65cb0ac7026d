// Detecting counts that no real run can reach. At one increment per nanosecond, reaching 2^56 takes
// over two years, so a larger count comes from a flipped bit or a stray write. If it were merged,
// it would make all of the program's hot code look cold.
#include <inttypes.h>

#include "instr/raw/read.h"

#define MAX_RAW_COUNT (UINT64_C(1) << 56)

static struct pgokit_error *too_large(const char *path, const char *what, size_t index,
                                      const struct raw_function *function, uint64_t count)
{
	return error_new(ERROR_INVALID,
	                 "%s: excessively large counter value suggests corrupted profile data: "
	                 "%s %zu of %s has %" PRIu64 ", and no run counts past 2^56",
	                 path, what, index, function->name->text, count);
}

// The fast path: if the OR of all the words in the counter section is below the limit, so is every
// aligned counter. Nearly every dump passes, without a loop over its functions.
static bool all_words_are_small(const struct raw_layout *layout, const struct sparse_copy *copy)
{
	return !layout->has_unaligned_counters &&
	       load_u64(&copy->word_bits, layout->header.big_endian) < MAX_RAW_COUNT;
}

static struct pgokit_error *check_counters(const struct raw_layout *layout,
                                           const struct sparse_copy *copy, const char *path)
{
	if ((layout->header.flags & INSTR_BYTE_COVERAGE) || all_words_are_small(layout, copy))
		return NULL;
	AUTO_FREE char *section = sparse_copy_expand(copy);
	if (!section)
		return error_no_memory();
	for (size_t i = 0; i < layout->function_count; i++) {
		const struct raw_function *function = &layout->functions[i];
		const char *counters = section + function->counters_at;
		for (size_t index = 0; index < function->shape.counters; index++) {
			uint64_t count = raw_load_counter(&layout->header, counters + index * 8);
			if (count > MAX_RAW_COUNT)
				return too_large(path, "counter", index, function, count);
		}
	}
	return NULL;
}

static struct pgokit_error *check_values(const struct raw_reader *reader,
                                         const struct raw_dump *dump, const char *path)
{
	const struct raw_layout *layout = dump->layout;

	if (dump->value_count_bits < MAX_RAW_COUNT)
		return NULL;
	for (size_t i = 0; i < dump->value_count; i++) {
		const struct listed_value *value = &reader->values.items[dump->first_value + i];
		if (value->count <= MAX_RAW_COUNT)
			continue;
		const struct raw_sites *owner =
			&layout->with_sites.items[layout->with_sites.len - 1];
		while (owner->first > value->site)
			owner--;
		return too_large(path, "value site", value->site - owner->first,
		                 &layout->functions[owner->function], value->count);
	}
	return NULL;
}

struct pgokit_error *raw_reader_check_counts(const struct raw_reader *reader, const char *path)
{
	struct pgokit_error *err;

	FOR_EACH(dump, &reader->dumps)
		if ((err = check_counters(dump->layout, raw_dump_counters(reader, dump), path)) ||
		    (err = check_values(reader, dump, path)))
			return err;
	return NULL;
}
