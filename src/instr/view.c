#include "instr/view.h"

enum {
	BATCH_SIZE = 64
};

const struct name *record_view_keep_name(const struct record_view *view, struct arena *arena)
{
	return view->pooled_name ? view->pooled_name : name_new(arena, view->name, view->name_hash);
}

struct value_site *record_view_copy_sites(const struct record_view *view, struct arena *arena)
{
	size_t len = instr_shape_site_count(&view->shape);

	if (view->packed_sites)
		return value_data_copy(view->packed_sites, &view->shape, arena);
	struct value_site *sites = arena_zeroed(arena, len, sizeof(*sites));
	for (size_t i = 0; sites && view->sites && i < len; i++) {
		const struct value_site *site = &view->sites[i];
		sites[i].len = site->len;
		if (!(sites[i].items =
		              arena_copy(arena, site->items, site->len, sizeof(*site->items))))
			return NULL;
	}
	return sites;
}

bool record_view_copy(const struct record_view *view, struct arena *arena, struct instr_record *out)
{
	const struct instr_shape *shape = &view->shape;

	*out = (struct instr_record){
		.name = record_view_keep_name(view, arena),
		.hash = view->hash,
		.counters = arena_array(arena, shape->counters, sizeof(uint64_t)),
		.shape = *shape,
	};
	if (!out->name || !out->counters ||
	    (shape->bitmap_bytes && !(out->bitmap = arena_array(arena, shape->bitmap_bytes, 1))) ||
	    (instr_shape_site_count(shape) && !(out->sites = record_view_copy_sites(view, arena))))
		return false;
	for (size_t i = 0; i < shape->counters; i++)
		out->counters[i] = record_view_counter(view, i);
	for (size_t i = 0; i < shape->bitmap_bytes; i++)
		out->bitmap[i] = view->bitmap[i * view->bitmap_stride];
	return true;
}

static bool view_record(const struct instr_record *record, struct arena *scratch,
                        struct record_view *out)
{
	uint8_t *counters = arena_array(scratch, record->shape.counters, 8);

	if (!counters)
		return false;
	for (size_t i = 0; i < record->shape.counters; i++)
		store_le64(counters + i * 8, record->counters[i]);
	*out = (struct record_view){
		.name = name_str(record->name),
		.pooled_name = record->name,
		.name_hash = record->name->hash,
		.hash = record->hash,
		.counters = counters,
		.bitmap = record->bitmap,
		.bitmap_stride = 1,
		.sites = record->sites,
		.shape = record->shape,
	};
	record_view_add_up(out);
	return true;
}

struct pgokit_error *instr_profile_visit(const struct instr_profile *profile,
                                         struct record_visitor visitor)
{
	AUTO(arena_free) struct arena scratch = { 0 };
	struct record_view views[BATCH_SIZE];
	struct pgokit_error *err = NULL;

	for (size_t done = 0; !err && done < profile->records.len; done += BATCH_SIZE) {
		size_t len = (size_t)min_u64(BATCH_SIZE, profile->records.len - done);
		arena_reset(&scratch);
		for (size_t i = 0; i < len; i++)
			if (!view_record(&profile->records.items[done + i], &scratch, &views[i]))
				return error_no_memory();
		err = visitor.visit(visitor.context, views, len);
	}
	return err;
}
