#include "instr/raw/visit.h"

#include "instr/raw/counters.h"

enum {
	BATCH_SIZE = 256,
	// If the counters of a batch lie further apart, the whole section is read, once.
	MAX_WINDOW_SIZE = 256 << 10,
};

struct walk {
	const struct raw_reader *reader;
	struct raw_function functions[BATCH_SIZE];
	struct record_view views[BATCH_SIZE];
	struct arena scratch; // for one batch

	const struct raw_dump *dump;
	struct buffer window; // a part of the dump's counter section
	size_t window_start;
	size_t next_site, next_value;
};

static void walk_free(struct walk **walk)
{
	if (!*walk)
		return;
	arena_free(&(*walk)->scratch);
	buffer_free(&(*walk)->window);
	free(*walk);
}

// Makes the window cover the counters of the first `len` functions.
static struct pgokit_error *move_window(struct walk *walk, size_t len)
{
	const struct raw_dump *dump = walk->dump;
	const size_t size = raw_dump_counters_size(dump);
	size_t start = size, end = 0;

	if (walk->window.len == size)
		return NULL;
	for (const struct raw_function *it = walk->functions; it != walk->functions + len; it++) {
		start = (size_t)min_u64(start, it->counters_at);
		end = (size_t)max_u64(end, it->counters_at +
		                                   (uint64_t)it->shape.counters *
		                                           raw_counter_size(&dump->layout->header));
	}
	if (raw_dump_holds_counters(dump) || end - start > MAX_WINDOW_SIZE) {
		start = 0;
		end = size;
	}
	walk->window.len = 0;
	walk->window_start = start;
	char *bytes = buffer_extend(&walk->window, end - start);
	if (!bytes)
		return error_no_memory();
	if (!raw_dump_holds_counters(dump))
		return input_read(walk->reader->file, dump->counters_offset + start, end - start,
		                  bytes);
	sparse_copy_expand(&walk->reader->held, &dump->counters, memset(bytes, 0, size), size);
	return NULL;
}

static const uint8_t *view_counters(struct walk *walk, const struct raw_function *function)
{
	const struct raw_header *header = &walk->dump->layout->header;
	const char *stored = walk->window.data + (function->counters_at - walk->window_start);

	if (!header->big_endian && raw_counter_size(header) == 8)
		return (const uint8_t *)stored;
	uint8_t *decoded = arena_array(&walk->scratch, function->shape.counters, 8);
	for (size_t i = 0; decoded && i < function->shape.counters; i++)
		store_le64(decoded + i * 8,
		           raw_load_counter(header, stored + i * raw_counter_size(header)));
	return decoded;
}

// The dump lists its values by site, and its layout numbers the sites in the order of the
// functions.
static bool view_sites(struct walk *walk, struct record_view *view)
{
	const struct raw_dump *dump = walk->dump;
	const size_t first_site = walk->next_site, first = walk->next_value;
	const struct listed_value *listed = walk->reader->values.items;

	walk->next_site += instr_shape_site_count(&view->shape);
	while (walk->next_value < dump->first_value + dump->value_count &&
	       listed[walk->next_value].site < walk->next_site)
		walk->next_value++;
	if (walk->next_value == first)
		return true;
	struct value_site *sites =
		arena_zeroed(&walk->scratch, walk->next_site - first_site, sizeof(*sites));
	struct site_value *value =
		arena_array(&walk->scratch, walk->next_value - first, sizeof(*value));
	if (!sites || !value)
		return false;
	for (size_t i = first; i < walk->next_value; i++, value++) {
		struct value_site *site = &sites[listed[i].site - first_site];
		*value = (struct site_value){ listed[i].value, listed[i].count };
		if (!site->len++)
			site->items = value;
	}
	view->sites = sites;
	return true;
}

static struct pgokit_error *view_batch(struct walk *walk, size_t first, size_t len)
{
	struct pgokit_error *err;

	arena_reset(&walk->scratch);
	for (size_t i = 0; i < len; i++) {
		walk->functions[i] = raw_layout_function(walk->dump->layout, first + i);
		__builtin_prefetch(walk->functions[i].name);
	}
	if ((err = move_window(walk, len)))
		return err;
	for (size_t i = 0; i < len; i++) {
		const struct raw_function *function = &walk->functions[i];
		struct record_view *view = &walk->views[i];
		view->name = name_str(function->name);
		view->pooled_name = function->name;
		view->name_hash = function->name->hash;
		view->hash = function->hash;
		view->counters = view_counters(walk, function);
		view->bitmap = walk->dump->bitmap + function->bitmap_at;
		view->packed_sites = NULL;
		view->sites = NULL;
		view->shape = function->shape;
		view->bitmap_stride = 1;
		if (!view->counters || !view_sites(walk, view))
			return error_no_memory();
		record_view_add_up(view);
	}
	return NULL;
}

struct pgokit_error *raw_reader_visit(const struct raw_reader *reader,
                                      struct record_visitor visitor)
{
	AUTO(walk_free) struct walk *walk = mem_array(1, sizeof(*walk));
	struct pgokit_error *err;

	if (!walk)
		return error_no_memory();
	walk->reader = reader;
	FOR_EACH(dump, &reader->dumps) {
		const size_t count = dump->layout->function_count;
		walk->dump = dump;
		walk->window.len = walk->next_site = 0;
		walk->next_value = dump->first_value;
		for (size_t done = 0; done < count; done += BATCH_SIZE) {
			size_t len = (size_t)min_u64(BATCH_SIZE, count - done);
			if ((err = view_batch(walk, done, len)) ||
			    (err = visitor.visit(visitor.context, walk->views, len)))
				return err;
		}
	}
	return NULL;
}
