// Detecting counts that no real run can reach. At one increment per nanosecond, reaching 2^56 takes
// over two years, so a larger count comes from a flipped bit or a stray write. If it were merged,
// it would make all of the program's hot code look cold.
#include <inttypes.h>

#include "instr/raw/counters.h"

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
static bool all_words_are_small(const struct raw_layout *layout, uint64_t word_bits)
{
	return !layout->has_unaligned_counters &&
	       load_u64(&word_bits, layout->header.big_endian) < MAX_RAW_COUNT;
}

struct pgokit_error *raw_dump_check_section(const struct raw_reader *reader,
                                            const struct raw_dump *dump, const char *section)
{
	const struct raw_layout *layout = dump->layout;

	if (layout->header.flags & INSTR_BYTE_COVERAGE)
		return NULL;
	for (size_t i = 0; i < layout->function_count; i++) {
		const struct raw_function function = raw_layout_function(layout, i);
		const char *counters = section + function.counters_at;
		for (size_t index = 0; index < function.shape.counters; index++) {
			uint64_t count = raw_load_counter(&layout->header, counters + index * 8);
			if (count > MAX_RAW_COUNT)
				return too_large(reader->file->path, "counter", index, &function,
				                 count);
		}
	}
	return NULL;
}

struct pgokit_error *raw_dump_check_counters(const struct raw_reader *reader,
                                             const struct raw_dump *dump, uint64_t word_bits)
{
	const struct raw_layout *layout = dump->layout;
	AUTO_FREE char *section = NULL;

	if ((layout->header.flags & INSTR_BYTE_COVERAGE) || all_words_are_small(layout, word_bits))
		return NULL;
	struct pgokit_error *err = raw_dump_copy_counters(reader, dump, &section);
	return err ? err : raw_dump_check_section(reader, dump, section);
}

static struct pgokit_error *check_counters(struct raw_reader *reader, const struct raw_dump *dump)
{
	struct pgokit_error *err;
	uint64_t word_bits = 0;

	for (struct counter_piece piece = { 0 }; piece.end < raw_dump_counters_size(dump);) {
		if ((err = raw_dump_next_piece(reader, dump, &piece)))
			return err;
		word_bits |= piece.copy.word_bits;
	}
	return raw_dump_check_counters(reader, dump, word_bits);
}

static struct pgokit_error *check_values(const struct raw_reader *reader,
                                         const struct raw_dump *dump)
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
		const struct raw_function function = raw_layout_function(layout, owner->function);
		return too_large(reader->file->path, "value site", value->site - owner->first,
		                 &function, value->count);
	}
	return NULL;
}

struct pgokit_error *raw_reader_check_counts(struct raw_reader *reader, bool held_only)
{
	struct pgokit_error *err;

	FOR_EACH(dump, &reader->dumps) {
		bool is_left = held_only && !raw_dump_holds_counters(dump);
		if ((!is_left && (err = check_counters(reader, dump))) ||
		    (err = check_values(reader, dump)))
			return err;
	}
	return NULL;
}
