#include "coverage/load/gather.h"

#include <sys/stat.h>

#include "base/threads/pool.h"
#include "coverage/objects/container.h"
#include "format/names/name_blob.h"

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
	struct name_list names;
	VECTOR(uint64_t) build_ids;
	struct timespec built;
	bool has_mapping, is_correlated;
};

static void batch_free(void *address)
{
	struct batch *batch = address;

	input_free(&batch->file);
	mapping_records_free(&batch->records);
	free((void *)batch->names.items);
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

static struct pgokit_error *read_names(struct batch *batch, const struct elf_object *object)
{
	struct gathering *gathering = batch->gathering;
	struct pgokit_error *err;
	bool has_names = false;
	struct cursor in;

	FOR_EACH(section, &object->sections) {
		if (section->kind != SECTION_NAMES)
			continue;
		has_names = true;
		batch->names.len = 0;
		if ((err = elf_copy_section(object, section, &batch->records.arena, &in)) ||
		    (err = name_blob_read_cached(&in, gathering->names, &gathering->name_cache,
		                                 NULL, &batch->names)))
			return err;
	}
	if (has_names || !object->has_records)
		return NULL;
	return error_new(
		ERROR_INVALID,
		"%s: it has a coverage mapping without the functions' names, as a separate "
		"debug file or a build with -profile-correlate=debug-info has",
		object->name);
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
	err = mapping_records_read(object, &batch->records);
	return err ? err : read_names(batch, object);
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

// The result's list has no items: the files that its records use are looked up while the batch
// still has the names. NULL when memory runs out.
static struct unit *find_unit(struct gathering *gathering, const struct file_list *list)
{
	const uint64_t key = list->key + list->has_directory;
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
static struct pgokit_error *find_files(struct gathering *gathering, struct candidate *candidate,
                                       struct str *rest)
{
	const struct file_list *list = candidate->record.files;
	struct pgokit_error *err =
		mapping_decode_files(&candidate->record, &gathering->scratch, rest);
	struct unit *unit = find_unit(gathering, list);

	if (err || !unit || unit->list.len != list->len)
		return err    ? err
		       : unit ? error_new(ERROR_INVALID, "%s: two lists of files have one hash",
		                          candidate->record.object)
		              : error_no_memory();
	FOR_EACH(part, &gathering->scratch.parts) {
		struct source_file **file = &unit->files[part->file];
		if (!*file && !(*file = file_table_get(&gathering->files, list, part->file)))
			return error_no_memory();
		candidate->files_key = mix_u64(candidate->files_key + (uintptr_t)*file);
	}
	candidate->files = unit->files;
	candidate->record.files = &unit->list;
	return NULL;
}

static struct pgokit_error *keep_new_records(struct gathering *gathering, const struct batch *batch)
{
	struct arena *arena = &gathering->arena;
	const struct timespec *built = arena_copy(arena, &batch->built, 1, sizeof(*built));
	const char *object = NULL, *kept_object = NULL;
	struct pgokit_error *err;
	struct str rest;

	FOR_EACH(record, &batch->records.list) {
		struct candidate candidate = { .record = *record, .built = built };
		if ((err = find_files(gathering, &candidate, &rest)))
			return err;
		const uint64_t key = mix_u64(record->name_hash ^ mix_u64(record->hash)) ^
		                     candidate.files_key ^ str_hash(rest);
		if (table_has(&gathering->seen, key))
			continue;
		if (record->object != object)
			kept_object = arena_text(arena, str_from(object = record->object));
		candidate.record.object = kept_object;
		candidate.record.bytes.data =
			arena_copy(arena, record->bytes.data, record->bytes.len, 1);
		if (!built || !kept_object || !candidate.record.bytes.data ||
		    !table_add_index(&gathering->seen, key, 0) ||
		    !VECTOR_PUSH(&gathering->candidates, candidate))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *commit_program(void *context, void *address)
{
	struct gathering *gathering = ((struct job *)context)->gathering;
	const struct batch *batch = address;

	gathering->has_mapping |= batch->has_mapping;
	if (batch->is_correlated && !gathering->correlated_program)
		gathering->correlated_program = batch->program->path;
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
	table_free(&gathering->seen);
	name_cache_free(&gathering->name_cache);
	mapping_free(&gathering->scratch);
	arena_free(&gathering->arena);
}
