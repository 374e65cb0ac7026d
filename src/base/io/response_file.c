#include "base/io/response_file.h"

#include <unistd.h>

#include "base/io/input.h"
#include "base/io/lines.h"
#include "base/memory.h"
#include "base/table.h"

enum {
	MAX_DEPTH = 32,
	MAX_FILES = 10000,
	MAX_REPEATED_SIZE = 4 << 20,
};

struct expansion {
	struct arena *arena;
	struct text_list *out;
	unsigned files;
	struct table seen; // the hashes of the files' texts
	size_t repeated_size;
};

// Otherwise two small files could stand for gigabytes of arguments.
static struct pgokit_error *limit_repetition(struct expansion *expansion, const char *path,
                                             struct str text)
{
	uint64_t hash = str_hash(text);

	if (!table_get(&expansion->seen, hash))
		return table_add(&expansion->seen, hash, path) ? NULL : error_no_memory();
	expansion->repeated_size += text.len;
	if (expansion->repeated_size <= MAX_REPEATED_SIZE)
		return NULL;
	return error_new(ERROR_INVALID, "%s: response files repeat more than %d MiB of text", path,
	                 MAX_REPEATED_SIZE >> 20);
}

static struct pgokit_error *expand(struct expansion *expansion, const char *word, unsigned depth)
{
	AUTO(input_free) struct input file = { 0 };
	AUTO_FREE struct text_list words = { 0 };
	const char *path = word + 1;
	struct pgokit_error *err;
	bool is_complete;
	struct str text;

	if (word[0] != '@' || access(path, F_OK) != 0)
		return VECTOR_PUSH(expansion->out, word) ? NULL : error_no_memory();
	if (depth == MAX_DEPTH || ++expansion->files > MAX_FILES)
		return error_new(ERROR_INVALID,
		                 "%s: response files include each other: the limits are %d levels "
		                 "and %d files",
		                 path, MAX_DEPTH, MAX_FILES);
	if ((err = lines_read_file(&file, path, &text)) ||
	    (err = limit_repetition(expansion, path, text)))
		return err;
	if (!words_split(lines_new(text, path).rest, QUOTING_RESPONSE_FILE, expansion->arena,
	                 &words, &is_complete))
		return error_no_memory();
	if (!is_complete)
		return error_new(ERROR_INVALID, "%s: a quote is not closed", path);
	FOR_EACH(inner, &words)
		if ((err = expand(expansion, *inner, depth + 1)))
			return err;
	return NULL;
}

struct pgokit_error *response_file_expand(const char *word, struct arena *arena,
                                          struct text_list *out)
{
	struct expansion expansion = { .arena = arena, .out = out };
	struct pgokit_error *err = expand(&expansion, word, 0);

	table_free(&expansion.seen);
	return err;
}
