#include "coverage/views/source.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/io/input.h"

enum {
	NAMED_FILES = 10
};

// Clang also ends a line at a carriage return that has no line feed after it. rustc does not.
static bool find_lines(struct source *source, bool is_rust)
{
	const struct str text = source->text;
	const bool splits_at_returns = !is_rust && memchr(text.data, '\r', text.len);

	source->line_starts.len = 0;
	for (size_t next = 0; next < text.len; next++) {
		if (!VECTOR_PUSH(&source->line_starts, next))
			return false;
		if (!splits_at_returns) {
			const char *end = memchr(text.data + next, '\n', text.len - next);
			next = end ? (size_t)(end - text.data) : text.len;
			continue;
		}
		while (next < text.len && text.data[next] != '\n' && text.data[next] != '\r')
			next++;
		next += next + 1 < text.len && text.data[next] == '\r' &&
		        text.data[next + 1] == '\n';
	}
	return VECTOR_PUSH(&source->line_starts, text.len);
}

struct str source_line(const struct source *source, uint32_t number)
{
	const size_t *start = &source->line_starts.items[number - 1];
	struct str line = { source->text.data + start[0], start[1] - start[0] };

	line.len -= line.len && line.data[line.len - 1] == '\n';
	line.len -= line.len && line.data[line.len - 1] == '\r';
	return line;
}

struct pgokit_error *source_read_path(struct source *source, const char *path)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct stat status;

	source->is_read = false;
	// A path from a program must not make us wait on a pipe, or read a device without end.
	if (stat(path, &status) != 0)
		return error_system(errno, "%s", path);
	if (!S_ISREG(status.st_mode))
		return error_new(ERROR_INVALID, "%s: not a regular file", path);
	if ((err = input_open(&file, strcmp(path, "-") == 0 ? "./-" : path)))
		return err;
	source->bytes.len = 0;
	char *bytes = buffer_extend(&source->bytes, (size_t)file.size);
	if (!bytes)
		return error_no_memory();
	if ((err = input_read(&file, 0, (size_t)file.size, bytes)))
		return err;
	source->text = buffer_contents(&source->bytes);
	source->modified = status.st_mtim;
	if (!find_lines(source, text_ends_with(path, ".rs")))
		return error_no_memory();
	source->is_read = true;
	return NULL;
}

static bool lies_outside(const struct source *source, struct position at)
{
	if (at.line > source_line_count(source))
		return at.line > source_line_count(source) + 1 || at.column > 1;
	// A range may end just past a line ending of two bytes.
	return at.column != END_OF_LINE && at.column > source_line(source, at.line).len + 3;
}

static const struct position *find_misfit(const struct source *source,
                                          const struct source_file *file)
{
	FOR_EACH(function, &file->functions) {
		const struct part_list parts = function_parts_in(*function, file);
		FOR_EACH(part, &parts) {
			const struct region_slice regions = part_regions(*function, part->index);
			FOR_EACH(region, &regions) {
				if (region->kind == REGION_CODE &&
				    lies_outside(source, region->range.start))
					return &region->range.start;
				if (region->kind == REGION_CODE &&
				    lies_outside(source, region->range.end))
					return &region->range.end;
			}
		}
	}
	return NULL;
}

static void check_text(const struct source *source, struct source_file *file,
                       const struct warnings *warnings)
{
	const struct position *misfit = find_misfit(source, file);

	if (str_starts_with(source->text, "\xff\xfe") || str_starts_with(source->text, "\xfe\xff"))
		warning(warnings,
		        "%s: the source has changed since the build: it is in UTF-16, which "
		        "compilers do not read; save it as UTF-8",
		        file->local_path);
	else if (misfit)
		warning(warnings,
		        "%s:%u:%u: the source has changed since the build: the program has code "
		        "here, and the file does not, so its counts may be on the wrong lines",
		        file->local_path, misfit->line, misfit->column);
	else
		file->is_newer = source_is_newer(source, file);
}

struct pgokit_error *source_read(struct source *source, struct source_file *file,
                                 const struct warnings *warnings)
{
	struct pgokit_error *err = source_read_path(source, file->local_path);

	if (error_is_shortage(err))
		return err;
	if (err && !file->was_read)
		warning(warnings,
		        "cannot read the source file %s; if the sources have moved, give "
		        "--path-equivalence",
		        err->message);
	if (!err && !file->was_read)
		check_text(source, file, warnings);
	file->was_read = true;
	error_free(err);
	return NULL;
}

void source_free(struct source *source)
{
	free(source->line_starts.items);
	buffer_free(&source->bytes);
}

struct pgokit_error *macro_sources_read(struct macro_sources *sources,
                                        const struct coverage *coverage,
                                        const struct warnings *warnings)
{
	AUTO_FREE bool *is_needed = mem_array(coverage->files.len, sizeof(*is_needed));
	struct pgokit_error *err = NULL;

	if (!is_needed ||
	    !(sources->items = mem_array(coverage->files.len, sizeof(*sources->items))))
		return error_no_memory();
	sources->len = coverage->files.len;
	FOR_EACH(file, &coverage->chosen)
		FOR_EACH(function, &(*file)->definitions)
			for (uint32_t part = 0; part < (*function)->part_count; part++)
				is_needed[(*function)->parts[part].file->index] |=
					part != (*function)->body;
	for (size_t i = 0; !err && i < sources->len; i++)
		if (is_needed[i])
			err = source_read(&sources->items[i], coverage->files.items[i], warnings);
	return err;
}

void macro_sources_free(struct macro_sources *sources)
{
	FOR_EACH(source, sources)
		source_free(source);
	free(sources->items);
}

struct pgokit_error *warn_of_newer_sources(const struct coverage *coverage,
                                           const struct warnings *warnings)
{
	AUTO(buffer_free) struct buffer list = { 0 };
	size_t count = 0;

	FOR_EACH(file, &coverage->files)
		if ((*file)->is_newer && ++count <= NAMED_FILES)
			buffer_printf(&list, "\n  %s", (*file)->local_path);
	if (count > NAMED_FILES)
		buffer_printf(&list, "\n  and %zu more", count - NAMED_FILES);
	buffer_char(&list, '\0');
	if (count && !list.failed)
		warning(warnings,
		        "%s newer than the program, and may have changed since the build:%s",
		        count == 1 ? "this source file is" : "these source files are", list.data);
	return buffer_error(&list);
}
