#include "base/io/lines.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

struct lines lines_new(struct str text, const char *path)
{
	if (str_starts_with(text, BYTE_ORDER_MARK))
		text = str_skip(text, strlen(BYTE_ORDER_MARK));
	return (struct lines){ .rest = text, .path = path };
}

struct pgokit_error *lines_check_encoding(struct str text, const char *path)
{
	const char *nul = text.len ? memchr(text.data, '\0', text.len) : NULL;

	if (nul)
		return error_new(ERROR_INVALID,
		                 "%s: not UTF-8 text: a NUL byte at offset %zu; if the file is "
		                 "UTF-16, save it as UTF-8",
		                 path, (size_t)(nul - text.data));
	text = str_trim_end(text);
	if (text.len && !memchr(text.data, '\n', text.len) && memchr(text.data, '\r', text.len))
		return error_new(
			ERROR_INVALID,
			"%s: lines end in a carriage return alone; save it with LF or CRLF", path);
	return NULL;
}

struct pgokit_error *lines_read_file(struct input *file, const char *path, struct str *text)
{
	struct pgokit_error *err = input_read_file(file, path, text);

	return err ? err : lines_check_encoding(*text, path);
}

bool lines_next_raw(struct lines *in, struct str *line)
{
	if (!in->rest.len)
		return false;
	str_split(in->rest, '\n', line, &in->rest);
	*line = str_trim_end(*line);
	in->number++;
	return true;
}

bool lines_next(struct lines *in, struct str *line)
{
	while (lines_next_raw(in, line))
		if (line->len && str_trim(*line).data[0] != '#')
			return true;
	return false;
}

struct pgokit_error *lines_error(const struct lines *in, const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	int len = vasprintf(&text, format, args);
	va_end(args);
	if (len < 0)
		return error_no_memory();
	AUTO_FREE char *detail = text;
	return error_new(ERROR_INVALID, "%s:%zu: %s", in->path, in->number, detail);
}
