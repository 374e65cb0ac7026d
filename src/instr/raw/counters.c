#include "instr/raw/counters.h"

enum {
	MAX_HELD_SIZE = 4 << 20,
	PIECE_SIZE = 192 << 10,
};

bool raw_dump_holds_counters(const struct raw_dump *dump)
{
	return raw_dump_counters_size(dump) <= MAX_HELD_SIZE;
}

struct pgokit_error *raw_dump_hold_counters(struct raw_reader *reader, struct raw_dump *dump)
{
	if (!raw_dump_holds_counters(dump))
		return NULL;
	return sparse_copy_read(&reader->held, reader->file, dump->counters_offset,
	                        raw_dump_counters_size(dump), &dump->counters);
}

struct pgokit_error *raw_dump_next_piece(struct raw_reader *reader, const struct raw_dump *dump,
                                         struct counter_piece *piece)
{
	size_t size = raw_dump_counters_size(dump), start = piece->end;

	if (raw_dump_holds_counters(dump)) {
		*piece = (struct counter_piece){ &reader->held, dump->counters, 0, size };
		return NULL;
	}
	*piece = (struct counter_piece){ .store = &reader->piece,
		                         .start = start,
		                         .end = (size_t)min_u64(size,
		                                                (uint64_t)start + PIECE_SIZE) };
	sparse_store_clear(&reader->piece);
	return sparse_copy_read(&reader->piece, reader->file, dump->counters_offset + start,
	                        piece->end - start, &piece->copy);
}

struct pgokit_error *raw_dump_copy_counters(const struct raw_reader *reader,
                                            const struct raw_dump *dump, char **out)
{
	size_t size = raw_dump_counters_size(dump);

	if (!(*out = mem_array(size, 1)))
		return error_no_memory();
	if (!raw_dump_holds_counters(dump))
		return input_read(reader->file, dump->counters_offset, size, *out);
	sparse_copy_expand(&reader->held, &dump->counters, *out, size);
	return NULL;
}
