#include "format/names/renames.h"

#include "base/io/input.h"
#include "base/io/lines.h"

static struct str take_word(struct str *line)
{
	struct str word = { line->data, 0 };

	while (word.len < line->len && word.data[word.len] != ' ' && word.data[word.len] != '\t')
		word.len++;
	*line = str_trim(str_skip(*line, word.len));
	return word;
}

static struct pgokit_error *add_line(struct renames *out, const struct lines *in, struct str line)
{
	struct str rest = str_trim(line);
	struct str from = take_word(&rest);
	struct str to = take_word(&rest);

	if (!to.len || rest.len)
		return lines_error(in, "Expected 'old_symbol new_symbol', found %.*s",
		                   STR_ARGS(line));
	uint64_t old_hash = name_hash(from);
	const struct name *name = name_pool_intern(&out->names, to);
	const struct name *earlier = renames_find(out, old_hash);
	if (name && earlier && earlier != name)
		return lines_error(in, "%.*s is already renamed to %s", STR_ARGS(from),
		                   earlier->text);
	if (!name || (!earlier && !table_add(&out->by_old_hash, old_hash, name)))
		return error_no_memory();
	return NULL;
}

struct pgokit_error *renames_read(const char *path, struct renames *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str text, line;

	if ((err = lines_read_file(&file, path, &text)))
		return err;
	struct lines in = lines_new(text, path);
	while (!err && lines_next(&in, &line))
		err = add_line(out, &in, line);
	return err;
}

void renames_free(struct renames *renames)
{
	name_pool_free(&renames->names);
	table_free(&renames->by_old_hash);
}
