#include "optimize/wrapper/settings.h"

#include "base/memory.h"
#include "optimize/store/word_file.h"

#define FORMAT "pgokit wrapper settings 2"
#define ALL_LISTS(settings, singles)                                                               \
	{ singles,                                                                                 \
	  &(settings)->shims,                                                                      \
	  &(settings)->served,                                                                     \
	  &(settings)->flags.compile,                                                              \
	  &(settings)->flags.link,                                                                 \
	  &(settings)->flags.environment,                                                          \
	  &(settings)->flags.diagnostics,                                                          \
	  &(settings)->user_c,                                                                     \
	  &(settings)->user_cxx,                                                                   \
	  &(settings)->user_link,                                                                  \
	  &(settings)->prefix_maps,                                                                \
	  &(settings)->restored }

enum {
	SHIM_WORDS = 3,
	SINGLE_WORDS = 6,
};

size_t shims_count(const struct text_list *shims)
{
	return shims->len / SHIM_WORDS;
}

struct shim shims_get(const struct text_list *shims, size_t index)
{
	const char **words = shims->items + SHIM_WORDS * index;

	return (struct shim){ words[0], words[1], words[2] };
}

static const char **find_words(const struct text_list *shims, const char *name)
{
	for (size_t i = 0; i < shims_count(shims); i++)
		if (strcmp(shims_get(shims, i).name, name) == 0)
			return shims->items + SHIM_WORDS * i;
	return NULL;
}

void shims_add(struct scratch *scratch, struct text_list *shims, struct shim shim)
{
	const char **words = find_words(shims, shim.name);

	if (words) {
		words[1] = shim.launcher;
		words[2] = shim.compiler;
	} else {
		SCRATCH_ADD(scratch, shims, shim.name, shim.launcher, shim.compiler);
	}
}

bool shims_find(const struct text_list *shims, const char *name, struct shim *out)
{
	const char **words = find_words(shims, name);

	if (words)
		*out = (struct shim){ words[0], words[1], words[2] };
	return words;
}

static const char *settings_path(struct scratch *scratch, const char *build_folder)
{
	return scratch_printf(scratch, "%s/settings", build_folder);
}

struct pgokit_error *wrapper_settings_write(struct scratch *scratch, const char *build_folder,
                                            struct wrapper_settings *settings)
{
	const char *path = settings_path(scratch, build_folder);
	struct text_list singles = { 0 };
	struct text_list *const lists[] = ALL_LISTS(settings, &singles);

	SCRATCH_ADD(scratch, &singles, settings->is_active ? "active" : "", settings->source,
	            settings->mirror, settings->work, settings->alias,
	            settings->notes_inputs ? "inputs" : "");
	return scratch->failed ? error_no_memory()
	                       : word_file_write(path, FORMAT, lists, ARRAY_LEN(lists));
}

struct pgokit_error *wrapper_settings_read(struct scratch *scratch, const char *build_folder,
                                           struct wrapper_settings *out)
{
	const char *path = settings_path(scratch, build_folder);
	struct text_list singles = { 0 };
	struct text_list *const lists[] = ALL_LISTS(out, &singles);

	if (!word_file_read(scratch, path, FORMAT, lists, ARRAY_LEN(lists)) ||
	    singles.len != SINGLE_WORDS)
		return error_new(ERROR_INVALID, "cannot read %s; run 'pgokit optimize' again",
		                 path);
	out->is_active = *singles.items[0];
	out->source = singles.items[1];
	out->mirror = singles.items[2];
	out->work = singles.items[3];
	out->alias = singles.items[4];
	out->notes_inputs = *singles.items[5];
	return NULL;
}
