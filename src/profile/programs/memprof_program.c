#include "profile/programs/memprof_program.h"

#include "base/io/path.h"
#include "binary/symbolizer.h"
#include "memprof/merge.h"

struct memprof_program {
	struct binary *binary;
	struct symbolizer *symbolizer;
	struct name_pool names; // its lock guards everything here
	struct table frames_by_address;
	struct arena arena;
};

struct pgokit_error *memprof_program_open(const char *path, struct memprof_program **out)
{
	AUTO(memprof_program_close) struct memprof_program *program = malloc(sizeof(*program));
	struct pgokit_error *err;

	if (!program)
		return error_no_memory();
	*program = (struct memprof_program){ .names = NAME_POOL_INIT };
	if ((err = binary_open(path, &program->binary)))
		return err;
	if (!program->binary->build_id.len)
		return error_new(ERROR_INVALID,
		                 "%s: no build ID, so raw MemProf files cannot be matched to it; "
		                 "link it with -Wl,--build-id",
		                 path);
	if ((err = symbolizer_new(program->binary, &program->symbolizer)))
		return err;
	*out = TAKE(program);
	return NULL;
}

void memprof_program_close(struct memprof_program **program)
{
	AUTO_FREE struct memprof_program *closed = TAKE(*program);

	if (!closed)
		return;
	symbolizer_free(&closed->symbolizer);
	binary_close(&closed->binary);
	name_pool_free(&closed->names);
	table_free(&closed->frames_by_address);
	arena_free(&closed->arena);
}

// Translates a run-time address to an address in the binary, and returns false if it lies outside
// the binary. The runtime lists a module's executable segments in program header order, so the nth
// segment with this build ID is the binary's nth executable segment.
static bool linked_address(const struct binary *binary, const struct memprof_process *process,
                           uint64_t address, uint64_t *out)
{
	size_t next = 0;

	FOR_EACH(loaded, process) {
		if (!str_equal(loaded->build_id, binary->build_id))
			continue;
		while (next < binary->segments.len && !binary->segments.items[next].is_executable)
			next++;
		if (next == binary->segments.len)
			break;
		*out = address - loaded->start + binary->segments.items[next++].address;
		if (address >= loaded->start && address < loaded->end)
			return true;
	}
	return false;
}

// Whether a compilation unit belongs to the MemProf runtime. Frames in its malloc and new are
// dropped, because they are not part of any context that the compiler sees.
static bool is_runtime_unit(const char *path)
{
	static const char *const names[] = { "memprof_interceptors.cpp", "memprof_malloc_linux.cpp",
		                             "memprof_new_delete.cpp" };

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (strcmp(path_name(path), names[i]) == 0)
			return true;
	return false;
}

static struct pgokit_error *symbolize(struct memprof_program *program, uint64_t address,
                                      struct memprof_frames *out)
{
	const struct memprof_frames *known = table_get(&program->frames_by_address, address);
	struct inline_stack stack;
	struct pgokit_error *err;

	if (known) {
		*out = *known;
		return NULL;
	}
	if ((err = symbolizer_lookup(program->symbolizer, address, &stack)))
		return err;
	if (stack.len && (!*stack.items->function || is_runtime_unit(stack.unit)))
		stack.len = 0;

	struct memprof_frame *frames = arena_array(&program->arena, stack.len, sizeof(*frames));
	for (size_t i = 0; frames && i < stack.len; i++) {
		const struct source_frame *source = &stack.items[i];
		struct str name = memprof_function_name(str_from(source->function));
		frames[i] =
			(struct memprof_frame){ .function = name_hash(name),
			                        .line_offset = source->line - source->function_line,
			                        .column = source->column,
			                        .is_inline = i + 1 < stack.len };
		if (!name_pool_add(&program->names, name, frames[i].function))
			return error_no_memory();
	}
	*out = (struct memprof_frames){ frames, stack.len };
	known = arena_copy(&program->arena, out, 1, sizeof(*out));
	if (!frames || !known || !table_add(&program->frames_by_address, address, known))
		return error_no_memory();
	return NULL;
}

static struct pgokit_error *resolve(void *context, const struct memprof_process *process,
                                    uint64_t address, struct memprof_frames *out)
{
	struct memprof_program *program = context;

	if (!linked_address(program->binary, process, address, &address))
		return NULL;
	name_pool_lock(&program->names);
	struct pgokit_error *err = symbolize(program, address, out);
	name_pool_unlock(&program->names);
	return err;
}

static bool has_module(const struct memprof_process *process, struct str build_id)
{
	FOR_EACH(segment, process)
		if (str_equal(segment->build_id, build_id))
			return true;
	return false;
}

static struct pgokit_error *check_program(const struct memprof_program *program,
                                          const struct memprof_raw *raw)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	FOR_EACH(process, &raw->processes) {
		if (program && has_module(process, program->binary->build_id))
			continue;
		if (program) {
			buffer_printf(&text, "it was not made by %s, whose build ID is ",
			              program->binary->path);
			buffer_hex(&text, program->binary->build_id);
		} else {
			buffer_text(&text,
			            "a raw MemProf file can be read only with the executable "
			            "that made it; name that with --profiled-binary");
		}
		// The main program is listed first.
		if (process->len && process->items->build_id.len) {
			buffer_text(&text, "; the profiled program has the build ID ");
			buffer_hex(&text, process->items->build_id);
		}
		return error_new(ERROR_INVALID, "%s: %.*s", raw->path,
		                 STR_ARGS(buffer_contents(&text)));
	}
	return NULL;
}

struct resolved_file {
	struct memprof_raw raw;
	struct memprof_raw_origins origins;
};

static void resolved_file_free(struct resolved_file *file)
{
	memprof_raw_free(&file->raw);
	free(file->origins.contexts.items);
}

static struct pgokit_error *resolve_file(struct memprof_program *program, struct str bytes,
                                         const char *path, struct resolved_file *file,
                                         struct memprof_profile *out)
{
	const struct memprof_resolver resolver = { resolve, program };
	struct pgokit_error *err;

	if ((err = memprof_raw_read(bytes, path, &file->raw)) ||
	    (err = check_program(program, &file->raw)) ||
	    (err = memprof_raw_resolve(&file->raw, &resolver, &file->origins, out)))
		return err;
	if (!file->origins.resolved_contexts)
		return error_new(
			ERROR_INVALID,
			"%s: none of its %zu allocation contexts has a frame that the debug "
			"information of %s describes",
			path, file->raw.contexts.len, program->binary->path);
	return NULL;
}

struct pgokit_error *memprof_program_read(struct memprof_program *program, struct str bytes,
                                          const char *path, struct memprof_profile *out)
{
	AUTO(resolved_file_free) struct resolved_file file = { 0 };

	return resolve_file(program, bytes, path, &file, out);
}

struct pgokit_error *memprof_program_list(struct memprof_program *program, struct str bytes,
                                          const char *path, struct buffer *out)
{
	AUTO(resolved_file_free) struct resolved_file file = { 0 };
	AUTO(memprof_free) struct memprof_profile profile = { 0 };
	struct pgokit_error *err;

	if ((err = resolve_file(program, bytes, path, &file, &profile)) ||
	    (err = memprof_finish(&profile)))
		return err;
	name_pool_lock(&program->names);
	err = memprof_raw_list(&file.raw, &file.origins, &profile, &program->names, out);
	name_pool_unlock(&program->names);
	return err;
}
