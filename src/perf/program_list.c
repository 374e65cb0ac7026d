#include "perf/program_list.h"

#include "base/io/output.h"

static bool is_listed(const struct program_list *list, const struct binary *binary)
{
	FOR_EACH(program, list)
		if (output_is_same_file(program->binary->path, binary->path) ||
		    (binary->build_id.len &&
		     str_equal(program->binary->build_id, binary->build_id)))
			return true;
	return false;
}

struct pgokit_error *program_list_open(struct program_list *list, const struct text_list *paths)
{
	FOR_EACH(path, paths) {
		AUTO(binary_close) struct binary *binary = NULL;
		struct pgokit_error *err = binary_open(*path, &binary);
		if (err)
			return err;
		if (is_listed(list, binary))
			continue;
		if (!VECTOR_RESERVE(list, list->len + 1))
			return error_no_memory();
		list->items[list->len++] = (struct program){ .binary = TAKE(binary) };
	}
	return NULL;
}

// `chosen` has a place for each program's debug file. `*is_placed` says whether this one took one.
static struct pgokit_error *place_by_id(const struct program_list *list, const char *path,
                                        const char **chosen, bool *is_placed)
{
	AUTO(binary_close) struct binary *file = NULL;
	struct pgokit_error *err = binary_open(path, &file);

	for (size_t i = 0; !err && file->build_id.len && i < list->len; i++)
		if (str_equal(file->build_id, list->items[i].binary->build_id)) {
			chosen[i] = path;
			*is_placed = true;
		}
	return err;
}

// If there are fewer debug files than programs, those that need none are passed over.
static bool place_in_order(const struct program_list *list, const char *path, bool is_short,
                           const char **chosen)
{
	for (size_t i = 0; i < list->len; i++)
		if (!chosen[i] &&
		    !(is_short &&
		      binary_find_section(list->items[i].binary, ".debug_info").exists)) {
			chosen[i] = path;
			return true;
		}
	return false;
}

static struct pgokit_error *choose_debug_files(const struct program_list *list,
                                               const struct text_list *paths,
                                               const struct warnings *warnings, const char **chosen)
{
	AUTO_FREE bool *is_placed = mem_array(paths->len, sizeof(*is_placed));
	struct pgokit_error *err;

	if (!is_placed)
		return error_no_memory();
	for (size_t i = 0; i < paths->len; i++)
		if ((err = place_by_id(list, paths->items[i], chosen, &is_placed[i])))
			return err;
	// Of surplus files the last ones count, as for any option that is repeated.
	size_t surplus = paths->len > list->len ? paths->len - list->len : 0;
	for (size_t i = 0; i < paths->len; i++)
		if (!is_placed[i] &&
		    (i < surplus ||
		     !place_in_order(list, paths->items[i], paths->len < list->len, chosen)))
			warning(warnings,
			        "%s is not used, as it is the debug file of none of the binaries",
			        paths->items[i]);
	return NULL;
}

bool programs_share_profile(const struct program *a, const struct program *b)
{
	return !a->probes.len == !b->probes.len &&
	       program_has_flow_discriminators(a) == program_has_flow_discriminators(b);
}

const char *program_profile_kind(const struct program *program)
{
	if (program_has_flow_discriminators(program))
		return program->probes.len ? "pseudo-probes with flow-sensitive discriminators"
		                           : "lines with flow-sensitive discriminators";
	return program->probes.len ? "pseudo-probes" : "lines";
}

struct pgokit_error *program_list_read(struct program_list *list,
                                       const struct text_list *debug_paths,
                                       const struct warnings *warnings)
{
	AUTO_FREE const char **chosen = (const char **)mem_array(list->len, sizeof(*chosen));
	struct pgokit_error *err;

	if (!chosen)
		return error_no_memory();
	if ((err = choose_debug_files(list, debug_paths, warnings, chosen)))
		return err;
	FOR_EACH(program, list) {
		const struct program *first = list->items;
		if ((err = program_read_code(program, chosen[program - first])) ||
		    (err = program_read_sources(program, warnings)))
			return err;
		if (!programs_share_profile(first, program))
			return error_new(
				ERROR_USAGE,
				"one profile cannot hold both the %s of %s and the %s of %s; "
				"build them with the same flags, or convert one recording "
				"once for each",
				program_profile_kind(first), first->binary->path,
				program_profile_kind(program), program->binary->path);
	}
	return NULL;
}

void program_list_free(struct program_list *list)
{
	FOR_EACH(program, list)
		program_free(program);
	free(list->items);
	*list = (struct program_list){ 0 };
}
