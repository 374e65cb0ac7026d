#include "explain/build/launchers.h"

#include "base/io/path.h"
#include "base/io/response_file.h"
#include "base/memory.h"
#include "explain/build/cmake_launcher.h"
#include "toolchain/compiler.h"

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

// Appends the words that are not part of a launcher that we know. Launchers come before the first
// option, perhaps among words for `env`. Returns false when memory runs out.
static bool strip_launchers(const struct text_list *words, struct launched_command *command,
                            struct text_list *out)
{
	bool is_before_options = true;

	for (size_t next = 0; next < words->len;) {
		const char *word = words->items[next++];
		is_before_options &= word[0] != '-';
		// Caches give the object file that the compiler would, so they need not run, or
		// even be installed.
		if (is_before_options && compiler_is_cache(word)) {
			while (next < words->len && is_setting(words->items[next]))
				next++;
		} else if (is_before_options && strcmp(path_name(word), "pgokit") == 0 &&
		           next < words->len && strcmp(words->items[next], "cc") == 0) {
			next++;
			if (!read_cc_options(words, &next, command))
				return false;
		} else if (strcmp(word, "--ccache-skip") != 0 && !VECTOR_PUSH(out, word)) {
			return false;
		}
	}
	return true;
}

struct pgokit_error *launchers_remove(const struct compile_command *command,
                                      struct launched_command *out)
{
	AUTO_FREE struct text_list launcher = { 0 };
	AUTO_FREE struct text_list unknown = { 0 };
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err = cmake_find_launcher(&command->words, &out->arena, &launcher);

	for (size_t i = 0; !err && i < command->words.len; i++)
		err = response_file_expand(command->words.items[i], &out->arena, &words);
	if (err)
		return err;
	if (!strip_launchers(&launcher, out, &unknown) ||
	    !strip_launchers(&words, out, &out->words))
		return error_no_memory();
	return out->words.len ? NULL : error_new(ERROR_INVALID, "no compiler is named");
}

void launched_command_free(struct launched_command *command)
{
	free(command->words.items);
	free(command->cc_profiles.items);
	arena_free(&command->arena);
}
