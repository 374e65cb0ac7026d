#include "explain/build/launchers.h"

#include <unistd.h>

#include "base/io/input.h"
#include "base/io/lines.h"
#include "base/io/path.h"
#include "base/io/response_file.h"
#include "base/memory.h"

// These give the object file that the compiler would, so they need not run, or even be installed.
static const char *const caches[] = { "ccache", "sccache", "buildcache", "distcc", "icecc" };

static bool is_cmake_command(const struct text_list *words)
{
	FOR_EACH(word, words)
		if (strstr(*word, "CMakeFiles/"))
			return true;
	return false;
}

// Returns NULL if neither the working folder nor one above it has the file.
static const char *find_cmake_cache(struct arena *arena)
{
	AUTO_FREE char *here = realpath(".", NULL);
	struct str folder = str_from(here ? here : ""), name;

	for (; folder.len; str_split_last(folder, '/', &folder, &name)) {
		const char *path = path_join_in(arena, folder, "CMakeCache.txt");
		if (path && access(path, R_OK) == 0)
			return path;
	}
	return NULL;
}

static bool append_cmake_list(struct str list, struct arena *arena, struct text_list *out)
{
	for (struct str item; list.len;) {
		str_split(list, ';', &item, &list);
		const char *word = arena_text(arena, item);
		if (!word || (*word && !VECTOR_PUSH(out, word)))
			return false;
	}
	return true;
}

// CMake leaves its launcher out of the compilation database, so it is taken from CMake's cache.
static struct pgokit_error *add_cmake_launcher(const struct compile_command *command,
                                               struct arena *arena, struct text_list *out)
{
	AUTO(input_free) struct input file = { 0 };
	const char *path = is_cmake_command(&command->words) ? find_cmake_cache(arena) : NULL;
	const char *suffix = strrchr(command->file, '.');
	const char *key = suffix && strcmp(suffix, ".c") == 0 ? "CMAKE_C_COMPILER_LAUNCHER:"
	                                                      : "CMAKE_CXX_COMPILER_LAUNCHER:";
	struct pgokit_error *err;
	struct str text, line, value;

	if (!path)
		return NULL;
	if ((err = input_open(&file, path)) || (err = input_contents(&file, &text)))
		return err;
	for (struct lines in = lines_new(text, path); lines_next(&in, &line);)
		if (str_starts_with(line, key) && str_split(line, '=', &line, &value))
			return append_cmake_list(value, arena, out) ? NULL : error_no_memory();
	return NULL;
}

static bool is_cache(const char *program)
{
	for (size_t i = 0; i < ARRAY_LEN(caches); i++)
		if (strcmp(path_name(program), caches[i]) == 0)
			return true;
	return false;
}

// ccache takes settings such as "base_dir=/src" before the compiler.
static bool is_setting(const char *word)
{
	return word[strspn(word, "abcdefghijklmnopqrstuvwxyz_")] == '=';
}

// Reads the options of `pgokit cc` from `*next` on. Returns false when memory runs out.
static bool read_cc_options(const struct text_list *words, size_t *next,
                            struct launched_command *out)
{
	out->is_through_cc = true;
	out->cc_profiles.len = 0;
	while (*next < words->len && words->items[*next][0] == '-') {
		const char *word = words->items[(*next)++];
		struct str name, value;
		if (!str_split(str_from(word + strspn(word, "-")), '=', &name, &value) &&
		    out->cc_takes_value(name) && *next < words->len)
			value = str_from(words->items[(*next)++]);
		if (str_equal(name, str_from("ignore-discriminators")))
			out->cc_ignores_discriminators = !value.len || strchr("tT1", value.data[0]);
		if ((str_equal(name, str_from("p")) || str_equal(name, str_from("profile"))) &&
		    !VECTOR_PUSH(&out->cc_profiles, value.data))
			return false;
	}
	return true;
}

// Advances `*next` past the launchers that we know. Returns false when memory runs out.
static bool skip_launchers(const struct text_list *words, size_t *next,
                           struct launched_command *out)
{
	while (*next < words->len) {
		const char *program = words->items[*next];
		if (is_cache(program)) {
			for (++*next; *next < words->len && is_setting(words->items[*next]);)
				++*next;
		} else if (strcmp(path_name(program), "pgokit") == 0 && *next + 1 < words->len &&
		           strcmp(words->items[*next + 1], "cc") == 0) {
			*next += 2;
			if (!read_cc_options(words, next, out))
				return false;
		} else {
			break;
		}
	}
	return true;
}

struct pgokit_error *launchers_remove(const struct compile_command *command,
                                      struct launched_command *out)
{
	AUTO_FREE struct text_list launcher = { 0 };
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err = add_cmake_launcher(command, &out->arena, &launcher);
	size_t launcher_end = 0, next = 0;

	for (size_t i = 0; !err && i < command->words.len; i++)
		err = response_file_expand(command->words.items[i], &out->arena, &words);
	if (err)
		return err;
	if (!skip_launchers(&launcher, &launcher_end, out) || !skip_launchers(&words, &next, out))
		return error_no_memory();
	for (; next < words.len; next++)
		if (strcmp(words.items[next], "--ccache-skip") != 0 &&
		    !VECTOR_PUSH(&out->words, words.items[next]))
			return error_no_memory();
	return out->words.len ? NULL : error_new(ERROR_INVALID, "no compiler is named");
}

void launched_command_free(struct launched_command *command)
{
	free(command->words.items);
	free(command->cc_profiles.items);
	arena_free(&command->arena);
}
