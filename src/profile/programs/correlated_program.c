#include "profile/programs/correlated_program.h"

#include <inttypes.h>

#define COUNTERS_SECTION "__llvm_prf_cnts"
#define RECORDS_SECTION "__llvm_covdata"
#define NAMES_SECTION "__llvm_covnames"

// Holds a warning for correlated_program_report(). Running out of memory only shortens the list.
static void hold_warning(void *context, const char *message)
{
	struct correlated_program *program = context;
	bool is_full = program->max_warnings && program->warnings.len >= program->max_warnings;
	char *copy = is_full ? NULL : strdup(message);

	if (!copy || !VECTOR_PUSH(&program->warnings, copy)) {
		free(copy);
		program->suppressed_warnings++;
	}
}

// A linker leaves 0 or -1 where it has discarded the counters along with their function.
static bool is_discarded(const struct correlated_program *program, uint64_t address)
{
	return !address || address == UINT64_MAX >> (64 - 8 * program->binary->pointer_size);
}

static struct pgokit_error *add_probe(void *context, const struct counter_probe *probe)
{
	struct correlated_program *program = context;
	const struct warnings held = { hold_warning, program };
	const char *path = program->binary->path;
	const char *name = probe->name ? probe->name : probe->linkage_name;

	if (!probe->is_complete)
		warning(&held,
		        "%s: the counters of %s are left out: their description is incomplete",
		        path, name ? name : "a function");
	else if (is_discarded(program, probe->address))
		return NULL;
	else if (probe->address - program->counters.address >= program->counters.size)
		warning(&held,
		        "%s: the counters of %s are left out: 0x%" PRIx64
		        " is not in " COUNTERS_SECTION,
		        path, name, probe->address);
	else if (!VECTOR_PUSH(&program->probes, *probe))
		return error_no_memory();
	return NULL;
}

// 0 if the function has no bitmap, or one that is not in the section.
static uint32_t bitmap_bytes(const struct correlated_program *program,
                             const struct counter_probe *probe)
{
	uint64_t offset = probe->bitmap_address - program->bitmaps.address;
	uint64_t size = probe->bitmap_bits / 8 + (probe->bitmap_bits % 8 != 0);

	return offset < program->bitmaps.size && size <= program->bitmaps.size - offset
	               ? (uint32_t)min_u64(size, UINT32_MAX)
	               : 0;
}

static struct pgokit_error *warn_of_undescribed_bitmaps(struct correlated_program *program)
{
	const struct warnings held = { hold_warning, program };
	AUTO(table_free) struct table seen = { 0 };
	uint64_t described = 0;

	FOR_EACH(probe, &program->probes) {
		if (!bitmap_bytes(program, probe) || table_has(&seen, probe->bitmap_address))
			continue;
		if (!table_add_index(&seen, probe->bitmap_address, 0))
			return error_no_memory();
		described += bitmap_bytes(program, probe);
	}
	if (described < program->bitmaps.size)
		warning(&held,
		        "%s: MC/DC bitmaps are left out: the debug information describes %" PRIu64
		        " of their %" PRIu64
		        " bytes; before clang 23, only binary correlation finds them",
		        program->binary->path, described, program->bitmaps.size);
	return NULL;
}

static struct pgokit_error *read_probes(struct correlated_program *program, bool wants_files)
{
	struct pgokit_error *err;

	if ((err = binary_visit_probes(program->binary, wants_files, add_probe, program)))
		return err;
	if (!program->probes.len)
		return error_new(
			ERROR_INVALID,
			"%s: the debug information describes no counters; build it with -g "
			"-mllvm -profile-correlate=debug-info",
			program->binary->path);
	return warn_of_undescribed_bitmaps(program);
}

static struct pgokit_error *read_sections(struct correlated_program *program)
{
	struct binary_section records = binary_find_section(program->binary, RECORDS_SECTION);
	struct binary_section names = binary_find_section(program->binary, NAMES_SECTION);
	struct pgokit_error *err;

	if (!records.size || !names.size)
		return error_new(
			ERROR_INVALID,
			"%s: no section %s; build it with -mllvm -profile-correlate=binary "
			"and do not strip it",
			program->binary->path, records.size ? NAMES_SECTION : RECORDS_SECTION);
	err = binary_read_section(program->binary, records, &program->records);
	return err ? err : binary_read_section(program->binary, names, &program->names);
}

struct pgokit_error *correlated_program_open(struct correlated_program *program, const char *path,
                                             const struct correlation_options *options,
                                             bool wants_files)
{
	struct pgokit_error *err = binary_open(path, &program->binary);

	if (err)
		return err;
	program->max_warnings = options->max_warnings;
	program->counters = binary_find_section(program->binary, COUNTERS_SECTION);
	program->bitmaps = binary_find_section(program->binary, BITMAPS_SECTION);
	if (!program->counters.exists)
		return error_new(ERROR_INVALID,
		                 "%s: no section " COUNTERS_SECTION ": it is not instrumented",
		                 path);
	return options->kind == CORRELATION_BINARY ? read_sections(program)
	                                           : read_probes(program, wants_files);
}

struct listing {
	const struct correlated_program *program;
	struct name_list names;
	struct table names_by_hash, offsets;
	struct raw_external_list *out;
};

static void listing_free(struct listing *listing)
{
	free((void *)listing->names.items);
	table_free(&listing->names_by_hash);
	table_free(&listing->offsets);
}

// Adds a function, unless one with the same counters was added already. Every object file describes
// the inline functions that it uses, but the linker keeps only one copy of their counters.
static bool add_function(struct listing *listing, struct raw_external function)
{
	return table_has(&listing->offsets, function.counters_at) ||
	       (function.name && table_add_index(&listing->offsets, function.counters_at, 0) &&
	        VECTOR_PUSH(listing->out, function));
}

static struct pgokit_error *list_probes(struct listing *listing, struct name_pool *names)
{
	FOR_EACH(probe, &listing->program->probes) {
		struct raw_external function = {
			.name = name_pool_intern(names, str_from(probe->name)),
			.hash = probe->hash,
			.counters_at = probe->address - listing->program->counters.address,
			.counters = (uint32_t)min_u64(probe->counters, UINT32_MAX),
			.bitmap_at = probe->bitmap_address - listing->program->bitmaps.address,
			.bitmap_bytes = bitmap_bytes(listing->program, probe),
		};
		if (!add_function(listing, function))
			return error_no_memory();
	}
	return NULL;
}

// The records are laid out as in a raw file, but their pointers are plain addresses.
static struct pgokit_error *list_record(struct listing *listing, const struct raw_header *header,
                                        const struct cursor *in)
{
	const struct correlated_program *program = listing->program;
	const struct raw_record_fields *fields = &header->fields;
	uint64_t address = raw_load_pointer(header, in->next + fields->counters);
	uint64_t name_hash = load_u64(in->next, header->big_endian);
	struct raw_external function = {
		.name = table_get(&listing->names_by_hash, name_hash),
		.hash = load_u64(in->next + 8, header->big_endian),
		.counters_at = address - program->counters.address,
		.counters = load_u32(in->next + fields->counter_count, header->big_endian),
	};

	if (is_discarded(program, address))
		return NULL;
	if (!function.name)
		return cursor_error(in, "no name has the hash 0x%016" PRIx64, name_hash);
	if (fields->bitmap_size) {
		function.bitmap_bytes =
			load_u32(in->next + fields->bitmap_size, header->big_endian);
		function.bitmap_at = raw_load_pointer(header, in->next + fields->bitmap) -
		                     program->bitmaps.address;
	}
	return add_function(listing, function) ? NULL : error_no_memory();
}

static struct pgokit_error *list_records(struct listing *listing, const struct raw_header *header,
                                         struct name_pool *names)
{
	const struct correlated_program *program = listing->program;
	struct cursor in = cursor_new(program->names, program->binary->path, NAMES_SECTION);
	struct pgokit_error *err;

	if ((err = name_blob_read(&in, names, &listing->names)))
		return err;
	FOR_EACH(name, &listing->names)
		if (!table_get(&listing->names_by_hash, (*name)->hash) &&
		    !table_add(&listing->names_by_hash, (*name)->hash, *name))
			return error_no_memory();
	in = cursor_new(program->records, program->binary->path, RECORDS_SECTION);
	for (; cursor_left(&in); in.next += header->fields.size)
		if ((err = cursor_need(&in, header->fields.size)) ||
		    (err = list_record(listing, header, &in)))
			return err;
	return NULL;
}

struct pgokit_error *correlated_program_functions(struct correlated_program *program,
                                                  const struct raw_header *header,
                                                  struct name_pool *names,
                                                  struct raw_external_list *out)
{
	AUTO(listing_free) struct listing listing = { .program = program, .out = out };

	return program->records.len ? list_records(&listing, header, names)
	                            : list_probes(&listing, names);
}

void correlated_program_report(const struct correlated_program *program,
                               const struct warnings *warnings)
{
	FOR_EACH(message, &program->warnings)
		warning(warnings, "%s", *message);
	if (program->suppressed_warnings)
		warning(warnings, "Suppressed %" PRIu64 " additional warnings",
		        program->suppressed_warnings);
}

void correlated_program_close(struct correlated_program *program)
{
	FOR_EACH(message, &program->warnings)
		free(*message);
	free((void *)program->warnings.items);
	free(program->probes.items);
	binary_close(&program->binary);
	*program = (struct correlated_program){ 0 };
}
