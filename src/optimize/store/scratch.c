#include "optimize/store/scratch.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/io/input.h"
#include "base/memory.h"
#include "optimize/store/text.h"

const char *scratch_text(struct scratch *scratch, struct str text)
{
	const char *copy = scratch->failed ? NULL : arena_text(&scratch->arena, text);

	scratch->failed = !copy;
	return copy ? copy : "";
}

const char *scratch_printf(struct scratch *scratch, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int len = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (len < 0) {
		scratch->failed = true;
		return "";
	}
	const char *kept = scratch_text(scratch, (struct str){ text, (size_t)len });
	free(text);
	return kept;
}

const char *scratch_take(struct scratch *scratch, struct buffer *text)
{
	scratch->failed |= text->failed;
	const char *kept = scratch_text(scratch, buffer_contents(text));
	buffer_free(text);
	*text = (struct buffer){ 0 };
	return kept;
}

const char *scratch_replace(struct scratch *scratch, const char *text, const char *old,
                            const char *replacement)
{
	struct buffer result = { 0 };

	text_replace(str_from(text), old, replacement, &result);
	return scratch_take(scratch, &result);
}

const char *scratch_read_file(struct scratch *scratch, const char *path)
{
	AUTO(input_free) struct input file = { 0 };
	struct str text;
	struct pgokit_error *err = input_read_file(&file, path, &text);
	const char *result = err ? NULL : scratch_text(scratch, text);

	error_free(err);
	return result;
}

const char *scratch_resolve(struct scratch *scratch, const char *folder, const char *path)
{
	const char *resolved =
		scratch->failed ? NULL : path_resolve_in(&scratch->arena, str_from(folder), path);

	scratch->failed = !resolved;
	return resolved ? resolved : "";
}

const char *scratch_real_path(struct scratch *scratch, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real ? scratch_text(scratch, str_from(real)) : NULL;
}

void scratch_append(struct scratch *scratch, struct text_list *list, const char *const *words,
                    size_t len)
{
	if (list->len + len >= list->capacity) {
		size_t capacity = 2 * (list->len + len) + 1;
		const char **items = arena_zeroed(&scratch->arena, capacity, sizeof(*items));
		if (!items) {
			scratch->failed = true;
			return;
		}
		for (size_t i = 0; i < list->len; i++)
			items[i] = list->items[i];
		list->items = items;
		list->capacity = capacity;
	}
	for (size_t i = 0; i < len; i++)
		list->items[list->len++] = words[i];
}

void scratch_extend(struct scratch *scratch, struct text_list *list, const struct text_list *more)
{
	scratch_append(scratch, list, more->items, more->len);
}

void scratch_add_new(struct scratch *scratch, struct text_list *list, const char *word)
{
	if (!list_has(list, word))
		SCRATCH_ADD(scratch, list, word);
}

void scratch_split(struct scratch *scratch, struct text_list *list, const char *text)
{
	AUTO_FREE struct text_list words = { 0 };
	bool is_complete;

	if (text &&
	    !words_split(str_from(text), QUOTING_SHELL, &scratch->arena, &words, &is_complete))
		scratch->failed = true;
	scratch_extend(scratch, list, &words);
}

struct pgokit_error *scratch_error(const struct scratch *scratch)
{
	return scratch->failed ? error_no_memory() : NULL;
}

void scratch_free(struct scratch *scratch)
{
	arena_free(&scratch->arena);
}
