#include "explain/build/crates.h"

#include <dirent.h>
#include <errno.h>

#include "base/buffer.h"
#include "base/io/input.h"
#include "base/io/path.h"
#include "base/numbers.h"
#include "base/table.h"
#include "explain/build/rustc_wrapper.h"
#include "toolchain/rustc_note.h"

#define MODULE_SUFFIX ".no-opt.bc"

// Appends the paths of the folder's files that have the suffix, sorted by name.
static struct pgokit_error *list_files(const char *folder, const char *suffix, struct arena *arena,
                                       struct text_list *out)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);
	bool failed = false;

	if (count < 0)
		return error_system(errno, "%s", folder);
	for (int i = 0; i < count; i++) {
		if (text_ends_with(entries[i]->d_name, suffix)) {
			const char *path =
				path_join_in(arena, str_from(folder), entries[i]->d_name);
			failed |= !path || !VECTOR_PUSH(out, path);
		}
		free(entries[i]);
	}
	return failed ? error_no_memory() : NULL;
}

static struct pgokit_error *read_words(const char *path, char separator, struct arena *arena,
                                       struct text_list *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str rest, word;

	if ((err = input_read_file(&file, path, &rest)))
		return err;
	while (rest.len) {
		str_split(rest, separator, &word, &rest);
		const char *copy = arena_text(arena, word);
		if (!copy || !VECTOR_PUSH(out, copy))
			return error_no_memory();
	}
	return NULL;
}

// The first word is the working folder. rustc reads "@FILE" as a word on each line.
static struct pgokit_error *read_note(const char *path, struct arena *arena, struct text_list *out)
{
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err = read_words(path, '\0', arena, &words);

	for (size_t i = 0; !err && i < words.len; i++)
		if (words.items[i][0] != '@')
			err = VECTOR_PUSH(out, words.items[i]) ? NULL : error_no_memory();
		else
			err = read_words(words.items[i] + 1, '\n', arena, out);
	return err;
}

// Returns the last value of a code generation option, or NULL.
static const char *find_option(const struct text_list *words, const char *name)
{
	const char *found = NULL;

	for (size_t i = 1; i < words->len; i++) {
		const char *value = rustc_option_at(words, &i, name);
		if (!value && strcmp(name, "opt-level") == 0 && strcmp(words->items[i], "-O") == 0)
			value = "3";
		found = value ? value : found;
	}
	return found;
}

static enum opt_level find_level(const struct text_list *words)
{
	static const char names[] = { [LEVEL_O0] = '0', [LEVEL_O1] = '1', [LEVEL_O2] = '2',
		                      [LEVEL_O3] = '3', [LEVEL_OS] = 's', [LEVEL_OZ] = 'z' };
	const char *value = find_option(words, "opt-level");
	const char *name = value ? memchr(names, value[0], sizeof(names)) : NULL;

	return name ? (enum opt_level)(name - names) : LEVEL_O0;
}

static bool find_use(const struct text_list *words, struct arena *arena, struct crate *crate)
{
	const char *counters = find_option(words, "profile-use");
	const char *path = counters ? counters : find_option(words, "profile-sample-use");

	crate->use.compiler = COMPILER_RUSTC;
	if (!path) {
		crate->use.state =
			find_option(words, "profile-generate") ? USE_INSTRUMENTED : USE_ABSENT;
		return true;
	}
	if (!(path = path_resolve_in(arena, str_from(words->items[0]), path)))
		return false;
	crate->use.state = crate->level == LEVEL_O0 ? USE_UNOPTIMISED : USE_ACTIVE;
	crate->use.wanted = counters ? WANTS_COUNTERS : WANTS_SAMPLES;
	crate->use.profiles = (struct str){ path, strlen(path) + 1 };
	return true;
}

// `value` is like "regex=/target/libregex-12.rlib", whose stem is "regex-12".
static bool add_dependency(const char *value, struct arena *arena, struct crate *crate)
{
	struct str stem, suffix;

	if (!str_split_last(str_from(path_name(value)), '.', &stem, &suffix) ||
	    !str_starts_with(stem, "lib"))
		return true;
	const char *copy = arena_text(arena, str_skip(stem, strlen("lib")));
	return copy && VECTOR_PUSH(&crate->dependencies, copy);
}

static const char *join(struct arena *arena, const char *first, const char *second,
                        const char *third)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "%s%s%s", first, second, third);
	return text.failed ? NULL : arena_text(arena, buffer_contents(&text));
}

static bool name_outputs(const struct text_list *words, const char *name, const char *linked_type,
                         struct arena *arena, struct crate *crate)
{
	const char *extra = find_option(words, "extra-filename");

	if (!(crate->stem = join(arena, name, extra ? extra : "", "")))
		return false;
	if (!linked_type)
		return true;
	const char *file = strcmp(linked_type, "bin") == 0 ? crate->stem
	                                                   : join(arena, "lib", crate->stem, ".so");
	return file && (crate->program = path_join_in(arena, str_from(crate->folder), file));
}

// Leaves `stem` NULL if the command is not one of Cargo's. Returns false when memory runs out.
static bool describe_crate(const struct text_list *words, struct arena *arena, struct crate *crate)
{
	const char *name = NULL, *linked_type = NULL;

	for (size_t i = 2; i + 1 < words->len; i++) {
		const char *word = words->items[i], *value = words->items[i + 1];
		if (strcmp(word, "--crate-name") == 0) {
			name = value;
			// A wrapper for the workspace may come before the compiler.
			crate->rustc = words->items[i - 1];
		} else if (strcmp(word, "--out-dir") == 0) {
			crate->folder = value;
		} else if (strcmp(word, "--crate-type") == 0) {
			crate->is_build_tool |= strcmp(value, "proc-macro") == 0;
			if (strcmp(value, "bin") == 0 || text_ends_with(value, "dylib"))
				linked_type = value;
		} else if (strcmp(word, "--extern") == 0 && !add_dependency(value, arena, crate)) {
			return false;
		} else if (!crate->source && text_ends_with(word, ".rs")) {
			crate->source = word;
		}
	}
	if (!name || !crate->folder)
		return true;
	crate->is_build_tool |= str_starts_with(str_from(name), "build_script_");
	crate->level = find_level(words);
	crate->source = path_resolve_in(arena, str_from(words->items[0]),
	                                crate->source ? crate->source : name);
	return crate->source && find_use(words, arena, crate) &&
	       name_outputs(words, name, linked_type, arena, crate);
}

static struct pgokit_error *read_crate(const char *note, struct crates *out)
{
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err = read_note(note, &out->arena, &words);

	if (err)
		return err;
	if (!VECTOR_PUSH(out, (struct crate){ 0 }))
		return error_no_memory();
	struct crate *crate = &out->items[out->len - 1];
	if (!describe_crate(&words, &out->arena, crate))
		return error_no_memory();
	if (!crate->stem) {
		free(crate->dependencies.items);
		out->len--;
	}
	return NULL;
}

// A crate's users come after it, so one pass from the end finds the crates that only tools use.
static bool find_build_tools(struct crates *crates)
{
	AUTO(table_free) struct table used_by_tools = { 0 };
	AUTO(table_free) struct table used_by_programs = { 0 };

	for (size_t i = crates->len; i--;) {
		struct crate *crate = &crates->items[i];
		uint64_t key = str_hash(str_from(crate->stem));
		crate->is_build_tool |=
			table_has(&used_by_tools, key) && !table_has(&used_by_programs, key);
		struct table *used = crate->is_build_tool ? &used_by_tools : &used_by_programs;
		FOR_EACH(stem, &crate->dependencies) {
			key = str_hash(str_from(*stem));
			if (!table_include(used, key))
				return false;
		}
	}
	return true;
}

// A module's path is its crate's folder and stem, a dot, and more.
static uint64_t key_of_module(const char *folder, struct str file)
{
	struct str stem, rest;

	str_split(file, '.', &stem, &rest);
	return mix_u64(str_hash(str_from(folder))) ^ str_hash(stem);
}

static struct pgokit_error *find_modules(struct crates *crates)
{
	AUTO(table_free) struct table by_output = { 0 };
	AUTO(table_free) struct table listed = { 0 };
	AUTO_FREE struct text_list files = { 0 };
	struct pgokit_error *err;

	FOR_EACH(crate, crates)
		if (!table_add(&by_output, key_of_module(crate->folder, str_from(crate->stem)),
		               crate))
			return error_no_memory();
	FOR_EACH(crate, crates) {
		uint64_t key = str_hash(str_from(crate->folder));
		if (table_has(&listed, key))
			continue;
		files.len = 0;
		if ((err = list_files(crate->folder, MODULE_SUFFIX, &crates->arena, &files)))
			return err;
		FOR_EACH(file, &files) {
			struct crate *owner =
				table_get(&by_output,
			                  key_of_module(crate->folder, str_from(path_name(*file))));
			if (owner && !VECTOR_PUSH(&owner->modules, *file))
				return error_no_memory();
		}
		if (!table_add(&listed, key, crate))
			return error_no_memory();
	}
	return NULL;
}

static int compare_crates(const void *left, const void *right)
{
	const struct crate *a = left, *b = right;
	int order = strcmp(a->source, b->source);

	return order ? order : COMPARE(a->is_build_tool, b->is_build_tool);
}

struct pgokit_error *crates_read(const char *notes_folder, struct crates *out)
{
	AUTO_FREE struct text_list notes = { 0 };
	struct pgokit_error *err = list_files(notes_folder, RUSTC_NOTE_SUFFIX, &out->arena, &notes);

	for (size_t i = 0; !err && i < notes.len; i++)
		err = read_crate(notes.items[i], out);
	if (err)
		return err;
	if (!find_build_tools(out))
		return error_no_memory();
	// Cargo's order varies from run to run.
	mem_sort(out->items, out->len, sizeof(*out->items), compare_crates);
	return find_modules(out);
}

void crates_free(struct crates *crates)
{
	FOR_EACH(crate, crates) {
		free(crate->dependencies.items);
		free(crate->modules.items);
	}
	free(crates->items);
	arena_free(&crates->arena);
}
