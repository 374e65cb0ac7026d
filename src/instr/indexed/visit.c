#include "instr/indexed/visit.h"

#include "instr/indexed/scan.h"

struct visit {
	const struct indexed_file *file;
	struct record_visitor visitor;
	bool checks_names;
};

struct viewed_batch {
	struct indexed_batch batch;
	VECTOR(struct record_view) views;
	struct record_totals totals;
	struct buffer later_counters; // those of all the records, end to end
};

static void viewed_batch_free(void *address)
{
	struct viewed_batch *viewed = address;

	indexed_batch_free(&viewed->batch);
	free(viewed->views.items);
	buffer_free(&viewed->later_counters);
}

// A loop over the few counters of each record would mispredict its end every time. So they are
// first copied together, in whole blocks, and then added up in one loop.
static bool add_up(struct viewed_batch *viewed)
{
	const struct indexed_batch *batch = &viewed->batch;
	struct record_totals totals = { .functions = batch->records.len };

	if (!buffer_reserve(&viewed->later_counters, batch->bytes.len + INDEXED_BATCH_SLACK))
		return false;
	char *const start = viewed->later_counters.data, *end = start;
	FOR_EACH(record, &batch->records) {
		const uint8_t *later = record->counters + 8;
		size_t size = (record->shape.counters - (size_t)1) * 8, done = 0;
		uint64_t first = indexed_record_counter(record, 0);
		totals.sum += first;
		totals.max_first_count = max_u64(totals.max_first_count, first);
		totals.hash_bits |= record->hash;
		do
			memcpy(end + done, later + done, INDEXED_BATCH_SLACK);
		while ((done += INDEXED_BATCH_SLACK) < size);
		end += size;
	}
	totals.counters = totals.functions + (size_t)(end - start) / 8;
	memset(end, 0, 32);
	for (const char *next = start; next < end; next += 32) {
		uint64_t a = load_u64(next, false), b = load_u64(next + 8, false),
			 c = load_u64(next + 16, false), d = load_u64(next + 24, false);
		totals.sum += a + b + c + d;
		if (__builtin_expect((a | b | c | d) > totals.max_later_count, 0))
			totals.max_later_count = max_u64(totals.max_later_count,
			                                 max_u64(max_u64(a, b), max_u64(c, d)));
	}
	viewed->totals = totals;
	return true;
}

static bool make_views(const struct visit *visit, struct viewed_batch *viewed)
{
	const size_t bitmap_stride = indexed_bitmap_stride(visit->file->origin.version);

	if (!VECTOR_RESERVE(&viewed->views, viewed->batch.records.len))
		return false;
	viewed->views.len = viewed->batch.records.len;
	struct record_view *view = viewed->views.items;
	FOR_EACH(record, &viewed->batch.records) {
		view->name = record->name_text;
		view->pooled_name = NULL;
		view->name_hash = record->name_hash;
		view->hash = record->hash;
		view->counters = record->counters;
		view->bitmap = record->bitmap;
		view->packed_sites = record->values.value_count ? &record->values : NULL;
		view->sites = NULL;
		view->shape = record->shape;
		view->bitmap_stride = (uint32_t)bitmap_stride;
		record_view_add_up(view++);
	}
	return true;
}

static struct pgokit_error *prepare(void *context, void *address)
{
	const struct visit *visit = context;
	struct viewed_batch *viewed = address;

	if (visit->visitor.take_totals ? !add_up(viewed) : !make_views(visit, viewed))
		return error_no_memory();
	return visit->checks_names ? indexed_batch_check_names(&viewed->batch, visit->file) : NULL;
}

static struct pgokit_error *pass_on(void *context, void *address)
{
	const struct visit *visit = context;
	struct viewed_batch *viewed = address;

	if (visit->visitor.take_totals) {
		if (visit->visitor.take_totals(visit->visitor.context, &viewed->totals))
			return NULL;
		if (!make_views(visit, viewed))
			return error_no_memory();
	}
	return visit->visitor.visit(visit->visitor.context, viewed->views.items, viewed->views.len);
}

static const struct indexed_visitor stages = { prepare, pass_on, sizeof(struct viewed_batch),
	                                       viewed_batch_free, false };

struct pgokit_error *indexed_read_and_visit(struct input *input, struct spare_threads *spare,
                                            struct record_visitor visitor,
                                            struct indexed_file *file, struct instr_profile *out)
{
	struct visit visit = { file, visitor, .checks_names = true };
	struct pgokit_error *err = indexed_file_open(input, file);

	out->origin = file->origin;
	if (err || (err = indexed_scan(file, &stages, &visit, spare)))
		return err;
	return indexed_file_read_sections(file, out);
}

struct pgokit_error *indexed_visit_again(const struct indexed_file *file,
                                         struct spare_threads *spare, struct record_visitor visitor)
{
	struct visit visit = { file, visitor, .checks_names = false };

	return indexed_scan(file, &stages, &visit, spare);
}
