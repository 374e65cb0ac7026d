#include "optimize/store/word_file.h"

#include "base/io/input.h"
#include "base/io/output.h"
#include "base/memory.h"

struct pgokit_error *word_file_write(const char *path, const char *format,
                                     struct text_list *const *lists, size_t list_count)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	buffer_bytes(&out, format, strlen(format) + 1);
	for (size_t i = 0; i < list_count; i++) {
		buffer_printf(&out, "%zu%c", lists[i]->len, '\0');
		FOR_EACH(word, lists[i])
			buffer_bytes(&out, *word, strlen(*word) + 1);
	}
	return output_write(path, &out);
}

static bool read_list(struct scratch *scratch, struct str *rest, struct text_list *list)
{
	struct str word;
	uint64_t len;

	if (!str_split(*rest, '\0', &word, rest) || !str_to_u64(word, 10, &len))
		return false;
	for (; len; len--) {
		if (!str_split(*rest, '\0', &word, rest))
			return false;
		SCRATCH_ADD(scratch, list, scratch_text(scratch, word));
	}
	return true;
}

bool word_file_read(struct scratch *scratch, const char *path, const char *format,
                    struct text_list *const *lists, size_t list_count)
{
	AUTO(input_free) struct input file = { 0 };
	struct str rest, word;
	struct pgokit_error *err = input_read_file(&file, path, &rest);

	if (err) {
		error_free(err);
		return false;
	}
	if (!str_split(rest, '\0', &word, &rest) || !str_equal(word, str_from(format)))
		return false;
	for (size_t i = 0; i < list_count; i++)
		if (!read_list(scratch, &rest, lists[i]))
			return false;
	return !rest.len && !scratch->failed;
}
