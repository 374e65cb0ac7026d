#include "coverage/load/gather.h"

#include <sys/stat.h>

#include "base/threads/pool.h"
#include "coverage/objects/container.h"

// A translation unit, which any number of programs may link.
struct unit {
	struct file_list list;
	struct source_file **files; // Each is NULL until a record uses it.
};

struct job {
	struct gathering *gathering;
	const struct program_path *programs;
	size_t count, next;
};

// One program, on its way through the stages of pool_run_in_order().
struct batch {
	struct gathering *gathering;
	const struct program_path *program;
	struct input file;
	struct mapping_records records;
	VECTOR(uint64_t) build_ids;
	struct timespec built;
	bool has_mapping, is_correlated;
};

static void batch_free(void *address)
{
	struct batch *batch = address;

	input_free(&batch->file);
	mapping_records_free(&batch->records);
	free(batch->build_ids.items);
}

static struct pgokit_error *claim_program(void *context, void *address, bool *is_found)
{
	struct job *job = context;
	struct batch *batch = address;

	*is_found = job->next < job->count;
	if (*is_found)
		batch->program = &job->programs[job->next++];
	batch->gathering = job->gathering;
	return NULL;
}

static struct pgokit_error *read_object(void *context, const struct elf_object *object)
{
	struct batch *batch = context;
	const char *architecture = batch->program->architecture;
	struct pgokit_error *err;

	if ((architecture && (err = elf_check_architecture(object, architecture))))
		return err;
	if (!object->has_file_lists && !object->has_records)
		return NULL;
	batch->has_mapping = true;
	batch->is_correlated |= object->is_correlated;
	if (!VECTOR_PUSH(&batch->build_ids, str_hash(buffer_contents(&object->build_id))))
		return error_no_memory();
	if ((err = mapping_records_read(object, &batch->records)))
		return err;
	if (object->has_records && !object->has_names)
		return error_new(
			ERROR_INVALID,
			"%s: it has a coverage mapping without the functions' names, as a separate "
			"debug file or a build with -profile-correlate=debug-info has",
			object->name);
	// A pipe cannot be read again.
	return batch->file.is_regular ? NULL : read_object_names(&batch->gathering->names, object);
}

static struct pgokit_error *read_program(void *context, void *address)
{
	struct batch *batch = address;
	struct pgokit_error *err;
	struct stat status;

	(void)context;
	mapping_records_reset(&batch->records);
	batch->build_ids.len = 0;
	batch->has_mapping = batch->is_correlated = false;
	if ((err = input_open(&batch->file, batch->program->path)))
		return err;
	const bool has_time = batch->file.is_regular && fstat(batch->file.fd, &status) == 0;
	batch->built = has_time ? status.st_mtim : (struct timespec){ 0 };
	return container_visit(&batch->file, (struct object_visitor){ read_object, batch });
}

static uint64_t unit_key(const struct file_list *list)
{
	return list->key + list->has_directory;
}

// A list's paths last only as long as their batch, so the unit keeps just their number. NULL when
// memory runs out.
static struct unit *find_unit(struct gathering *gathering, const struct file_list *list)
{
	const uint64_t key = unit_key(list);
	struct unit *unit = table_get(&gathering->units, key);

	if (unit)
		return unit;
	if (!(unit = arena_array(&gathering->arena, 1, sizeof(*unit))))
		return NULL;
	unit->list = (struct file_list){ .len = list->len };
	unit->files = (struct source_file **)arena_zeroed(&gathering->arena, list->len,
	                                                  sizeof(*unit->files));
	return unit->files && table_add(&gathering->units, key, unit) ? unit : NULL;
}

// Sets `files`, `files_key` and the record's list, and gives the rest of the encoded mapping.
static struct pgokit_error *find_files(struct gathering *gathering, struct shape *shape,
                                       struct str *rest)
{
	const struct file_list *list = shape->record.files;
	struct unit *unit = find_unit(gathering, list);
	struct pgokit_error *err;

	if (!unit)
		return error_no_memory();
	if (unit->list.len != list->len)
		return error_new(ERROR_INVALID, "%s: two lists of files have one hash",
		                 shape->record.object);
	if ((err = mapping_decode_files(&shape->record, &gathering->scratch, rest)))
		return err;
	FOR_EACH(part, &gathering->scratch.parts) {
		struct source_file **file = &unit->files[part->file];
		if (!*file && !(*file = file_table_get(&gathering->files, list, part->file)))
			return error_no_memory();
		shape->files_key = mix_u64(shape->files_key + (uintptr_t)*file);
	}
	shape->files = unit->files;
	shape->record.files = &unit->list;
	return NULL;
}

static struct pgokit_error *find_shape_by_files(struct gathering *gathering,
                                                const struct mapping_record *record,
                                                struct candidate *candidate)
{
	struct shape shape = { .record = *record };
	struct str rest = { 0 };
	struct pgokit_error *err = find_files(gathering, &shape, &rest);

	if (err)
		return err;
	const uint64_t key = shape.files_key ^ str_hash(rest);
	if ((candidate->shape = table_get(&gathering->shapes, key)))
		return NULL;
	if (gathering->scratch.parts.len)
		shape.first_path =
			str_from(shape.files[gathering->scratch.parts.items[0].file]->mapped_path);
	shape.record.object = candidate->origin->object;
	shape.record.bytes.data =
		arena_copy(&gathering->arena, record->bytes.data, record->bytes.len, 1);
	candidate->shape = arena_copy(&gathering->arena, &shape, 1, sizeof(shape));
	return shape.record.bytes.data && candidate->shape &&
	                       table_add(&gathering->shapes, key, candidate->shape)
	               ? NULL
	               : error_no_memory();
}

// Most records have the very bytes of an earlier one of their unit, and need no decoding at all.
static struct pgokit_error *find_shape(struct gathering *gathering,
                                       const struct mapping_record *record,
                                       struct candidate *candidate)
{
	const uint64_t key = str_hash(record->bytes) ^ unit_key(record->files);
	struct pgokit_error *err;

	if ((candidate->shape = table_get(&gathering->shapes_by_bytes, key)))
		return NULL;
	if ((err = find_shape_by_files(gathering, record, candidate)))
		return err;
	return table_add(&gathering->shapes_by_bytes, key, candidate->shape) ? NULL
	                                                                     : error_no_memory();
}

// Namesakes, such as the main() of each program, must not all start their search at one slot.
static uint64_t candidate_key(const void *candidates, size_t index)
{
	const struct candidate *candidate = (const struct candidate *)candidates + index;

	return candidate->name_hash ^ mix_u64(candidate->hash + (uintptr_t)candidate->shape);
}

// Room must have been reserved.
static void add_if_new(struct gathering *gathering, const struct candidate *candidate)
{
	struct index_search search =
		index_table_search(&gathering->seen, candidate_key(candidate, 0));

	for (size_t index; index_table_next(&gathering->seen, &search, &index);) {
		const struct candidate *earlier = &gathering->candidates.items[index];
		if (earlier->name_hash == candidate->name_hash &&
		    earlier->hash == candidate->hash && earlier->shape == candidate->shape)
			return;
	}
	index_table_put(&gathering->seen, search, gathering->candidates.len);
	gathering->candidates.items[gathering->candidates.len++] = *candidate;
}

// NULL when memory runs out.
static const struct origin *keep_origin(struct arena *arena, const char *object,
                                        struct timespec built)
{
	const struct origin origin = { arena_text(arena, str_from(object)), built };

	return origin.object ? arena_copy(arena, &origin, 1, sizeof(origin)) : NULL;
}

static struct pgokit_error *keep_new_records(struct gathering *gathering, const struct batch *batch)
{
	const size_t most = gathering->candidates.len + batch->records.list.len;
	size_t end = gathering->candidates.len;
	struct candidate candidate = { 0 };
	struct pgokit_error *err;

	if (!VECTOR_RESERVE(&gathering->candidates, most) ||
	    !index_table_reserve(&gathering->seen, most, gathering->candidates.items,
	                         gathering->candidates.len, candidate_key))
		return error_no_memory();
	FOR_EACH(record, &batch->records.list) {
		if ((!candidate.origin || record->object != record[-1].object) &&
		    !(candidate.origin =
		              keep_origin(&gathering->arena, record->object, batch->built)))
			return error_no_memory();
		candidate.name_hash = record->name_hash;
		candidate.hash = record->hash;
		if ((err = find_shape(gathering, record, &candidate)))
			return err;
		index_table_prefetch(&gathering->seen, candidate_key(&candidate, 0));
		gathering->candidates.items[end++] = candidate;
	}
	// This is a pass of its own, so that the slots have had time to arrive.
	for (size_t i = gathering->candidates.len; i < end; i++)
		add_if_new(gathering, &gathering->candidates.items[i]);
	return NULL;
}

static struct pgokit_error *commit_program(void *context, void *address)
{
	struct gathering *gathering = ((struct job *)context)->gathering;
	const struct batch *batch = address;

	gathering->has_mapping |= batch->has_mapping;
	if (batch->is_correlated && !gathering->correlated_program)
		gathering->correlated_program = batch->program->path;
	if (batch->has_mapping && batch->file.is_regular &&
	    !VECTOR_PUSH(&gathering->unnamed_programs, batch->program->path))
		return error_no_memory();
	FOR_EACH(id, &batch->build_ids)
		if (!table_include(&gathering->build_ids, *id))
			return error_no_memory();
	return keep_new_records(gathering, batch);
}

struct pgokit_error *gather_programs(struct gathering *gathering,
                                     const struct program_path *programs, size_t count)
{
	static const struct pool_stages stages = { claim_program, read_program, commit_program,
		                                   sizeof(struct batch), batch_free };
	struct job job = { gathering, programs, count, 0 };

	return count ? pool_run_in_order((unsigned)min_u64(gathering->threads, count), &stages,
	                                 &job)
	             : NULL;
}

void gathering_free(struct gathering *gathering)
{
	file_table_free(&gathering->files);
	free(gathering->candidates.items);
	table_free(&gathering->build_ids);
	table_free(&gathering->units);
	table_free(&gathering->shapes);
	table_free(&gathering->shapes_by_bytes);
	index_table_free(&gathering->seen);
	free((void *)gathering->unnamed_programs.items);
	name_cache_free(&gathering->names.cache);
	mapping_free(&gathering->scratch);
	arena_free(&gathering->arena);
}
