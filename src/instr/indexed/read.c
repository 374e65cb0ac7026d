// Reading all of an indexed file into a profile.
#include "instr/indexed/scan.h"

struct reader {
	struct indexed_file file;
	struct instr_profile *out;
};

static struct pgokit_error *check_names(void *context, void *batch)
{
	const struct reader *reader = context;

	return indexed_batch_check_names(batch, &reader->file);
}

static struct pgokit_error *copy_records(void *context, void *address)
{
	const struct reader *reader = context;
	const struct indexed_batch *batch = address;
	struct instr_profile *out = reader->out;
	AUTO_FREE const struct name **names =
		(const struct name **)mem_array(batch->records.len, sizeof(*names));

	if (!names || !VECTOR_RESERVE(&out->records, (size_t)reader->file.item_count) ||
	    !indexed_batch_intern_names(batch, &reader->file, out->names, names))
		return error_no_memory();
	for (size_t i = 0; i < batch->records.len; i++)
		if (!indexed_record_copy(&batch->records.items[i], out->origin.version, names[i],
		                         out))
			return error_no_memory();
	return NULL;
}

struct pgokit_error *indexed_read(struct input *file, struct spare_threads *spare,
                                  struct instr_profile *out)
{
	static const struct indexed_visitor visitor = { check_names, copy_records,
		                                        sizeof(struct indexed_batch),
		                                        indexed_batch_free, false };
	struct reader reader = { .out = out };
	struct pgokit_error *err = indexed_file_open(file, &reader.file);

	out->origin = reader.file.origin;
	if (err || (err = indexed_scan(&reader.file, &visitor, &reader, spare)))
		return err;
	return indexed_file_read_sections(&reader.file, out);
}
