#include "coverage/load/program_names.h"

#include "base/threads/ordered_output.h"
#include "coverage/objects/container.h"
#include "format/names/name_blob.h"

struct pgokit_error *read_object_names(struct name_reader *reader, const struct elf_object *object)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_FREE struct name_list names = { 0 };
	struct pgokit_error *err;
	struct cursor in;

	FOR_EACH(section, &object->sections)
		if (object->has_records && section->kind == SECTION_NAMES &&
		    ((err = elf_copy_section(object, section, &arena, &in)) ||
		     (err = name_blob_read_cached(&in, reader->pool, &reader->cache, NULL,
		                                  &names))))
			return err;
	return NULL;
}

struct job {
	struct name_reader *reader;
	const struct text_list *paths;
};

static struct pgokit_error *visit_object(void *reader, const struct elf_object *object)
{
	return read_object_names(reader, object);
}

static struct pgokit_error *read_program(void *context, const struct output_part *task)
{
	const struct job *job = context;
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err = input_open(&file, job->paths->items[task->index]);

	return err ? err
	           : container_visit(&file, (struct object_visitor){ visit_object, job->reader });
}

struct pgokit_error *read_program_names(struct name_reader *reader, const struct text_list *paths,
                                        unsigned threads)
{
	return write_in_order(
		&(struct ordered_output){ .threads = threads,
	                                  .part_count = paths->len,
	                                  .write_part = read_program,
	                                  .context = &(struct job){ reader, paths } });
}
