// Reads the lists of names in the binary formats: the name table and the symbol list.
#include "sample/read/readers.h"

enum {
	NAMES_PER_STRETCH = 1024 // see feed.h
};

// Reads a NUL-terminated name. The queue points into the window, so it is flushed before that
// moves.
static struct pgokit_error *decode_text(struct sample_decoder *d, struct cursor *in,
                                        struct sample_name_queue *queue, const struct name **out)
{
	struct pgokit_error *err;
	const uint8_t *nul;

	while (!(nul = memchr(in->next, '\0', cursor_left(in)))) {
		if (cursor_left(in) == sample_decode_left(d, in))
			return error_truncated(in->path, in->section, cursor_offset(in),
			                       cursor_left(in) + 1, cursor_left(in));
		if (!sample_name_queue_flush(queue, d->profile))
			return error_no_memory();
		if ((err = sample_decode_ahead(d, in, 2 * (uint64_t)cursor_left(in) + 1)))
			return err;
	}
	struct str text = { (const char *)in->next, (size_t)(nul - in->next) };
	in->next = nul + 1;
	return sample_name_queue_add(queue, d->profile, text, out) ? NULL : error_no_memory();
}

static struct pgokit_error *decode_hash(struct sample_decoder *d, struct cursor *in, bool is_fixed,
                                        const struct name **out)
{
	struct pgokit_error *err;
	uint64_t hash;

	if ((err = sample_decode_ahead(d, in, SAMPLE_MAX_NUMBER_SIZE)) ||
	    (err = is_fixed ? cursor_u64(in, &hash) : sample_decode_number(in, &hash)))
		return err;
	return (*out = sample_name_from_hash(d->profile, hash)) ? NULL : error_no_memory();
}

// Appends `count` names to the list, or with `may_end` fewer, if the section has no more.
static struct pgokit_error *decode_stretch(struct sample_decoder *d, struct cursor *in,
                                           enum sample_name_encoding encoding, size_t count,
                                           bool may_end, struct name_list *list)
{
	struct sample_name_queue queue;
	struct pgokit_error *err = NULL;

	if (!VECTOR_RESERVE(list, list->len + count))
		return error_no_memory();
	queue.len = 0;
	sample_feed_enter(&d->feed);
	for (; !err && count && (!may_end || sample_decode_left(d, in)); count--) {
		const struct name **out = &list->items[list->len++];
		err = encoding == SAMPLE_NAMES_TEXT
		              ? decode_text(d, in, &queue, out)
		              : decode_hash(d, in, encoding == SAMPLE_NAMES_FIXED_HASH, out);
	}
	if (!err && !sample_name_queue_flush(&queue, d->profile))
		err = error_no_memory();
	return sample_feed_leave(&d->feed, err);
}

struct pgokit_error *sample_decode_counted_names(struct sample_decoder *d, struct cursor *in,
                                                 enum sample_name_encoding encoding, size_t len)
{
	struct name_list *names = &d->names;
	struct pgokit_error *err = VECTOR_RESERVE(names, len) ? NULL : error_no_memory();

	for (size_t done = names->len = 0; !err && done < len;) {
		err = decode_stretch(d, in, encoding, min_u64(len - done, NAMES_PER_STRETCH), false,
		                     names);
		for (; !err && done < names->len; done++)
			d->spells_contexts |= names->items[done]->text[0] == '[';
	}
	return err;
}

struct pgokit_error *sample_decode_names(struct sample_decoder *d, struct cursor *in,
                                         enum sample_name_encoding encoding)
{
	size_t len, least_size = encoding == SAMPLE_NAMES_FIXED_HASH ? sizeof(uint64_t) : 1;
	struct pgokit_error *err = sample_decode_long_count(d, in, least_size, &len);

	return err ? err : sample_decode_counted_names(d, in, encoding, len);
}

struct pgokit_error *sample_decode_symbols(struct sample_decoder *d, struct cursor *in,
                                           enum sample_name_encoding encoding)
{
	struct name_list *symbols = &d->profile->symbols;
	struct pgokit_error *err = NULL;
	size_t sorted = 1;

	while (!err && sample_decode_left(d, in))
		err = decode_stretch(d, in, encoding, NAMES_PER_STRETCH, true, symbols);
	if (err) {
		symbols->len = 0; // The last ones were never set.
		return err;
	}
	while (sorted < symbols->len &&
	       name_compare(symbols->items[sorted - 1], symbols->items[sorted]) < 0)
		sorted++;
	if (sorted < symbols->len)
		name_list_sort_unique(symbols);
	return NULL;
}
