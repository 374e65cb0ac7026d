#include "coverage/mapping/starts.h"

#include "coverage/mapping/decode.h"
#include "coverage/objects/container.h"

static struct pgokit_error *read_object(void *context, const struct elf_object *object)
{
	return object->has_records ? mapping_records_read(object, context) : NULL;
}

static struct function_start locate(const struct mapping_record *record,
                                    const struct mapping *mapping)
{
	struct function_start start = { record->name_hash, record->hash, str_from(""), str_from(""),
		                        0 };

	if (!mapping->parts.len)
		return start;
	const struct mapped_part *body = &mapping->parts.items[mapping->top_down.items[0]];
	if (body->first == body->end)
		return start;
	start.file = record->files->items[body->file];
	start.line = mapping->regions.items[body->first].range.start.line;
	if (record->files->has_directory)
		start.directory = record->files->items[0];
	return start;
}

struct pgokit_error *function_starts_read(const char *path, struct function_starts *out)
{
	AUTO(input_free) struct input file = { 0 };
	AUTO(mapping_free) struct mapping mapping = { 0 };
	struct pgokit_error *err;

	out->records.tries_newer_versions = true;
	if ((err = input_open(&file, path)) ||
	    (err = container_visit(&file, (struct object_visitor){ read_object, &out->records })))
		return err;
	FOR_EACH(record, &out->records.list) {
		if (table_has(&out->by_name, record->name_hash))
			continue;
		// A function whose regions cannot be read still has a name and a hash.
		if ((err = mapping_decode(record, &mapping)) && err->code == ERROR_NO_MEMORY)
			return err;
		if (err)
			mapping.parts.len = 0;
		error_free(err);
		if (!table_add_index(&out->by_name, record->name_hash, out->functions.len) ||
		    !VECTOR_PUSH(&out->functions, locate(record, &mapping)))
			return error_no_memory();
	}
	return NULL;
}

const struct function_start *function_starts_find(const struct function_starts *starts,
                                                  uint64_t name_hash)
{
	size_t index;

	return table_get_index(&starts->by_name, name_hash, &index)
	               ? &starts->functions.items[index]
	               : NULL;
}

void function_starts_free(struct function_starts *starts)
{
	free(starts->functions.items);
	table_free(&starts->by_name);
	mapping_records_free(&starts->records);
}
