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
};

static void viewed_batch_free(void *address)
{
	struct viewed_batch *viewed = address;

	indexed_batch_free(&viewed->batch);
	free(viewed->views.items);
}

static struct pgokit_error *make_views(void *context, void *address)
{
	const struct visit *visit = context;
	const size_t bitmap_stride = indexed_bitmap_stride(visit->file->origin.version);
	struct viewed_batch *viewed = address;

	if (!VECTOR_RESERVE(&viewed->views, viewed->batch.records.len))
		return error_no_memory();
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
	return visit->checks_names ? indexed_batch_check_names(&viewed->batch, visit->file) : NULL;
}

static struct pgokit_error *pass_on(void *context, void *address)
{
	const struct visit *visit = context;
	const struct viewed_batch *viewed = address;

	return visit->visitor.visit(visit->visitor.context, viewed->views.items, viewed->views.len);
}

static const struct indexed_visitor stages = { make_views, pass_on, sizeof(struct viewed_batch),
	                                       viewed_batch_free, false };

struct pgokit_error *indexed_read_and_visit(struct input *input, struct spare_threads *spare,
                                            struct record_visitor visitor,
                                            struct indexed_file *file, struct instr_profile *out)
{
	struct visit visit = { file, visitor, .checks_names = true };
	struct pgokit_error *err = indexed_file_open(input, file);

	out->origin = file->origin;
	out->origin.has_records = file->item_count > 0;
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
