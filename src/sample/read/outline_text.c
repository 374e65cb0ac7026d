// Reads a function in the text format as an outline. This takes only text as tools write it, and
// leaves all else, errors included, to the parser in text.c.
//
// The text is known to have a newline at `last`, with MARGIN bytes after it. No scan passes a
// newline, so the position is checked only once for each line.
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "sample/read/readers.h"
#include "sample/read/scan.h"

enum {
	MARGIN = 32,    // the most that is loaded at once
	MIN_ROOM = 256, // items
};

struct scanner {
	struct sample_text_outliner *outliner;
	const char *at, *last;
	struct sample_item *out, *out_limit; // the limit leaves room for the end
	size_t lines;
};

// Returns the first colon or newline.
ALWAYS_INLINE const char *find_delimiter(const char *at)
{
#ifdef __SSE2__
	for (;; at += MARGIN) {
		uint32_t found = 0;
		for (unsigned half = 0; half < MARGIN; half += sizeof(__m128i)) {
			__m128i bytes = _mm_loadu_si128((const void *)(at + half));
			found |= (uint32_t)_mm_movemask_epi8(
					 _mm_cmpeq_epi8(bytes, _mm_set1_epi8(':')) |
					 _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')))
			         << half;
		}
		if (found)
			return at + __builtin_ctz(found);
	}
#else
	while (*at != ':' && *at != '\n')
		at++;
	return at;
#endif
}

ALWAYS_INLINE bool scan_number(struct scanner *s, uint64_t *out)
{
	uint64_t word = load_u64(s->at, false) ^ EACH_BYTE('0'), others = non_digits(word);

	if (__builtin_expect(!others, 0)) {
		struct str rest = { s->at, (size_t)(s->last - s->at) };
		bool fits = take_number(&rest, out);
		s->at = rest.data;
		return fits;
	}
	size_t len = leading_zero_bytes(others);
	if (!len)
		return false;
	*out = combine_digits(word, len);
	s->at += len;
	return true;
}

// Scans "NUM[.NUM]: ".
ALWAYS_INLINE bool scan_key(struct scanner *s, size_t depth, uint64_t *out)
{
	uint64_t line, discriminator = 0;

	if (!scan_number(s, &line) || line > SAMPLE_MAX_LINE)
		return false;
	if (*s->at == '.') {
		s->at++;
		if (!scan_number(s, &discriminator) || discriminator > UINT32_MAX)
			return false;
	}
	*out = sample_line_key(depth,
	                       (struct sample_location){ (uint32_t)line, (uint32_t)discriminator });
	s->at += 2;
	return memcmp(s->at - 2, ": ", 2) == 0;
}

// Scans "NAME:NUM". Only names without a digit after any of their colons are taken, because the
// parser's rules for where a name ends agree on those.
ALWAYS_INLINE bool scan_name_and_count(struct scanner *s, struct str *name, uint64_t *count)
{
	const char *start = s->at;

	if (*start == ':' || is_blank(*start))
		return false;
	do {
		s->at = find_delimiter(s->at);
		if (*s->at++ != ':')
			return false;
	} while (!is_digit(*s->at));
	*name = (struct str){ start, (size_t)(s->at - 1 - start) };
	return scan_number(s, count);
}

ALWAYS_INLINE bool put_named_item(struct scanner *s, uint64_t key, struct str name, uint64_t count)
{
	if (s->out >= s->out_limit)
		return false;
	struct sample_item *item = s->out++;
	*item = (struct sample_item){ key, NULL, count };
	if (sample_name_queue_add(s->outliner->names, s->outliner->feed->part, name, &item->name))
		return true;
	s->outliner->lost_names = true;
	return false;
}

ALWAYS_INLINE bool scan_targets(struct scanner *s, uint64_t key)
{
	const struct sample_item *first = s->out;
	struct str name;
	uint64_t count;

	do {
		s->at++;
		if (!scan_name_and_count(s, &name, &count) || !put_named_item(s, key, name, count))
			return false;
	} while (*s->at == ' ');
	return sample_batch_note_targets(&s->outliner->feed->batch, first, s->out);
}

ALWAYS_INLINE bool scan_inlinee(struct scanner *s, uint64_t key)
{
	struct str name;
	uint64_t total;

	return scan_name_and_count(s, &name, &total) && !starts_with_vtables(name) &&
	       is_inlinee_name(name) && put_named_item(s, key, name, total);
}

ALWAYS_INLINE size_t scan_indent(struct scanner *s)
{
	const char *start = s->at;

	for (size_t len = 8; len == 8; s->at += len)
		len = leading_zero_bytes(load_u64(s->at, false) ^ EACH_BYTE(' '));
	return (size_t)(s->at - start);
}

// Stops at the first line that is not indented.
ALWAYS_INLINE bool scan_body(struct scanner *s)
{
	for (size_t open = 1; *s->at == ' '; s->lines++) {
		uint64_t key, count;
		if (s->at > s->last || s->out >= s->out_limit)
			return false;
		size_t indent = scan_indent(s);
		if (indent > open || !scan_key(s, indent - 1, &key))
			return false;
		open = indent;
		const char *start = s->at;
		if (scan_number(s, &count) && (*s->at == '\n' || *s->at == ' ')) {
			*s->out++ = (struct sample_item){ key, NULL, count };
			if (*s->at == ' ' && !scan_targets(s, key | SAMPLE_KEY_TARGET_BIT))
				return false;
		} else {
			s->at = start;
			if (open++ > SAMPLE_OUTLINE_MAX_DEPTH ||
			    !scan_inlinee(s, key | SAMPLE_KEY_INLINEE_BIT))
				return false;
		}
		if (*s->at++ != '\n')
			return false;
	}
	return true;
}

void sample_text_outliner_start(struct sample_text_outliner *outliner, struct str text)
{
	outliner->last = sample_feed_takes_functions(outliner->feed) && text.len > MARGIN
	                         ? memrchr(text.data, '\n', text.len - MARGIN)
	                         : NULL;
}

enum outcome {
	OUTCOME_READ,
	OUTCOME_UNUSUAL,
	OUTCOME_NEEDS_ROOM,
};

static enum outcome scan_function(struct sample_text_outliner *outliner,
                                  struct sample_heading heading, struct lines *in)
{
	struct sample_batch *batch = &outliner->feed->batch;

	if (batch->all.capacity - batch->all.len < MIN_ROOM)
		return OUTCOME_NEEDS_ROOM;
	struct scanner s = { .outliner = outliner,
		             .at = in->rest.data,
		             .last = outliner->last,
		             .out = batch->all.items + batch->all.len,
		             .out_limit = batch->all.items + batch->all.capacity - 1 };
	if (!put_named_item(&s, SAMPLE_KEY_TOTAL, heading.name, heading.total))
		return OUTCOME_UNUSUAL;
	*s.out++ = (struct sample_item){ SAMPLE_KEY_HEAD, NULL, heading.head };
	if (!scan_body(&s))
		return s.out < s.out_limit ? OUTCOME_UNUSUAL : OUTCOME_NEEDS_ROOM;
	struct str rest = str_skip(in->rest, (size_t)(s.at - in->rest.data));
	if (!sample_text_is_heading(rest) || !sample_batch_keep(batch, s.out))
		return OUTCOME_UNUSUAL;
	in->rest = rest;
	in->number += s.lines;
	return OUTCOME_READ;
}

bool sample_outline_text(struct sample_text_outliner *outliner, struct sample_heading heading,
                         struct lines *in, bool *is_read)
{
	*is_read = false;
	if (!outliner->last || !in->rest.len || in->rest.data > outliner->last)
		return true;
	struct sample_batch *batch = &outliner->feed->batch;
	for (enum outcome outcome;
	     (outcome = scan_function(outliner, heading, in)) != OUTCOME_READ;) {
		sample_batch_discard(batch);
		// The queue points into the batch, which is about to be overwritten or moved.
		if (outliner->lost_names ||
		    !sample_name_queue_flush(outliner->names, outliner->feed->part))
			return false;
		if (outcome == OUTCOME_UNUSUAL)
			return true;
		if (!VECTOR_RESERVE(&batch->all, batch->all.capacity + MIN_ROOM))
			return false;
	}
	*is_read = true;
	return true;
}
