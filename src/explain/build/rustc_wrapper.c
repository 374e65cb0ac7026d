#include "explain/build/rustc_wrapper.h"

#include "base/io/path.h"
#include "base/memory.h"
#include "process/process.h"
#include "toolchain/rustc_note.h"

// The profile may be missing, and build scripts must not add to the user's raw files.
static const char *const profile_options[] = { "profile-use", "profile-sample-use",
	                                       "profile-generate", "instrument-coverage" };

// rustc takes "_" for "-" in the names of these options.
static const char *match_option(const char *text, const char *name)
{
	for (; *name; name++, text++)
		if (*text != *name && !(*text == '_' && *name == '-'))
			return NULL;
	return *text == '=' ? text + 1 : *text ? NULL : text;
}

const char *rustc_option_at(const struct text_list *words, size_t *at, const char *name)
{
	static const char *const starts[] = { "-C", "-Z", "--codegen=", "--codegen" };
	const char *word = words->items[*at];

	for (size_t i = 0; i < ARRAY_LEN(starts); i++) {
		if (!str_starts_with(str_from(word), starts[i]))
			continue;
		const char *rest = word + strlen(starts[i]);
		bool is_separate = !*rest && *at + 1 < words->len;
		const char *value = match_option(is_separate ? words->items[*at + 1] : rest, name);
		*at += value && is_separate;
		return value;
	}
	return NULL;
}

static bool skip_profile_option(const struct text_list *words, size_t *at)
{
	for (size_t i = 0; i < ARRAY_LEN(profile_options); i++)
		if (rustc_option_at(words, at, profile_options[i]))
			return true;
	return false;
}

struct pgokit_error *rustc_wrapper_run(int argc, char **argv)
{
	const struct text_list given = { (const char **)argv + 1, (size_t)argc - 1, 0 };
	AUTO_FREE struct text_list command = { 0 };
	struct pgokit_error *err;
	bool is_crate = false;

	if (!given.len)
		return error_new(ERROR_USAGE, RUSTC_WRAPPER_NAME " is run by Cargo");
	for (size_t i = 0; i < given.len; i++) {
		// Cargo gives this option to every crate, but not to the questions that it and
		// build scripts ask. It moves a very long command into a file.
		is_crate |= str_starts_with(str_from(given.items[i]), "--json=") ||
		            given.items[i][0] == '@';
		if (!skip_profile_option(&given, &i) && !VECTOR_PUSH(&command, given.items[i]))
			return error_no_memory();
	}
	if (!is_crate)
		return process_become(&command);
	if ((err = rustc_note_write(path_folder(argv[0]), &given)))
		return err;
	// The programs are not run, so optimising them would only take time. Their symbols are
	// needed.
	if (!TEXT_LIST_APPEND(&command, RUSTC_KEEP_IR, "-Cno-prepopulate-passes",
	                      "-Cllvm-args=-fast-isel", "-Cstrip=none"))
		return error_no_memory();
	return process_become(&command);
}
