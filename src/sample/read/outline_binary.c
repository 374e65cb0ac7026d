// Reads a function in the binary encoding as an outline. This takes only what is plainly valid, and
// leaves all else, errors included, to the decoder in binary.c.
#include "sample/read/readers.h"

enum {
	MARGIN = 40, // the most that is loaded between two checks: five numbers of eight bytes
	MIN_ITEM_SIZE = 2, // in the file
	// The batch needs room for all that is scanned, so a scan first covers only this much.
	FIRST_SCAN_SIZE = 2048,
	MAX_SCAN_SIZE = 128 * 1024,
};

struct scanner {
	const uint8_t *at, *limit; // the limit is MARGIN bytes before the end
	struct sample_item *out;
	const struct name *const *names;
	size_t name_count;
};

// Decodes a LEB number of up to eight bytes without a branch on its length, which is unpredictable.
// Each step closes the gaps between neighbouring groups of bits. A longer number ends the scan.
ALWAYS_INLINE uint64_t take_long(struct scanner *s)
{
	uint64_t word = load_u64(s->at, false), last_bytes = ~word & 0x8080808080808080;

	if (!last_bytes) {
		s->at = s->limit + 1;
		return 0;
	}
	s->at += (unsigned)__builtin_ctzll(last_bytes) / 8 + 1;
	word &= last_bytes ^ (last_bytes - 1);
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0x0fffffff) | (word >> 32) << 28;
}

// For a number that usually has one byte.
ALWAYS_INLINE uint64_t take_short(struct scanner *s)
{
	return __builtin_expect(*s->at < 0x80, 1) ? *s->at++ : take_long(s);
}

ALWAYS_INLINE bool take_key(struct scanner *s, size_t depth, uint64_t *out)
{
	uint64_t line = take_short(s), discriminator = take_short(s);

	*out = sample_line_key(depth,
	                       (struct sample_location){ (uint32_t)line, (uint32_t)discriminator });
	return line <= SAMPLE_MAX_LINE && discriminator <= UINT32_MAX;
}

// Takes a name and a count.
ALWAYS_INLINE bool take_named_item(struct scanner *s, uint64_t key)
{
	uint64_t index = take_long(s);

	if (index >= s->name_count)
		return false;
	*s->out++ = (struct sample_item){ key, s->names[index], take_long(s) };
	return s->at <= s->limit;
}

ALWAYS_INLINE bool take_lines(struct scanner *s, struct sample_batch *batch, size_t depth)
{
	uint64_t key;

	for (uint64_t lines = take_short(s); lines; lines--) {
		if (s->at > s->limit || !take_key(s, depth, &key))
			return false;
		*s->out++ = (struct sample_item){ key, NULL, take_long(s) };
		uint64_t targets = take_short(s);
		if (!targets)
			continue;
		const struct sample_item *first = s->out;
		while (targets--)
			if (s->at > s->limit || !take_named_item(s, key | SAMPLE_KEY_TARGET_BIT))
				return false;
		if (!sample_batch_note_targets(batch, first, s->out))
			return false;
	}
	return s->at <= s->limit;
}

ALWAYS_INLINE bool take_function(struct scanner *s, struct sample_batch *batch)
{
	uint64_t inlinees_left[SAMPLE_OUTLINE_MAX_DEPTH + 1], head = take_long(s), key;

	if (!take_named_item(s, SAMPLE_KEY_TOTAL))
		return false;
	*s->out++ = (struct sample_item){ SAMPLE_KEY_HEAD, NULL, head };
	for (size_t depth = 0; take_lines(s, batch, depth); depth++) {
		inlinees_left[depth] = take_short(s);
		if (s->at > s->limit)
			return false;
		while (!inlinees_left[depth]--)
			if (!depth--)
				return true;
		if (depth == SAMPLE_OUTLINE_MAX_DEPTH || !take_key(s, depth, &key) ||
		    !take_named_item(s, key | SAMPLE_KEY_INLINEE_BIT))
			return false;
	}
	return false;
}

bool sample_outline_binary(struct sample_decoder *d, struct cursor *in)
{
	struct sample_batch *batch = &d->feed.batch;

	if (!sample_feed_takes_functions(&d->feed) || d->has_vtables || d->spells_contexts ||
	    cursor_left(in) < MARGIN)
		return false;
	for (size_t size = FIRST_SCAN_SIZE; size <= MAX_SCAN_SIZE; size *= 4) {
		if (!VECTOR_RESERVE(&batch->all, batch->all.len + size / MIN_ITEM_SIZE))
			return false;
		struct scanner s = { in->next, in->next + min_u64(size, cursor_left(in)) - MARGIN,
			             batch->all.items + batch->all.len, d->names.items,
			             d->names.len };
		if (take_function(&s, batch) && sample_batch_keep(batch, s.out)) {
			in->next = s.at;
			return true;
		}
		sample_batch_discard(batch);
		if (s.at <= s.limit || size >= cursor_left(in))
			break;
	}
	return false;
}
