#include "coverage/write/terminal.h"

#include "base/io/path.h"

void write_tidy_path(struct buffer *out, struct str path)
{
	const size_t start = out->len;

	buffer_str(out, path);
	buffer_char(out, '\0');
	if (out->failed)
		return;
	path_remove_dots(out->data + start);
	out->len = start + strlen(out->data + start);
	if (path.len && path.data[path.len - 1] == '/' &&
	    (out->len == start || out->data[out->len - 1] != '/'))
		buffer_char(out, '/');
}
