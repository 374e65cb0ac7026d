#include "base/io/path.h"

#include <stdlib.h>

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

struct str path_folder(const char *path)
{
	return (struct str){ path, (size_t)(path_name(path) - path) };
}

struct str source_path_name(struct str path)
{
	size_t start = path.len;

	while (start && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
		start--;
	return str_skip(path, start);
}

static size_t joined_size(struct str folder, const char *name)
{
	return folder.len + strlen("/") + strlen(name) + 1;
}

static char *join_into(char *path, struct str folder, const char *name)
{
	if (!path)
		return NULL;
	char *end = mempcpy(path, folder.data, folder.len);
	if (folder.len && end[-1] != '/')
		*end++ = '/';
	memcpy(end, name, strlen(name) + 1);
	return path;
}

char *path_join(struct str folder, const char *name)
{
	return join_into(malloc(joined_size(folder, name)), folder, name);
}

const char *path_join_in(struct arena *arena, struct str folder, const char *name)
{
	return join_into(arena_array(arena, joined_size(folder, name), 1), folder, name);
}

const char *path_below(const char *folder, const char *path)
{
	size_t len = strcmp(folder, "/") ? strlen(folder) : 0;

	if (strncmp(folder, path, len) || (path[len] && path[len] != '/'))
		return NULL;
	return path + len + (path[len] == '/');
}

const char *path_extension(const char *path)
{
	const char *dot = strrchr(path_name(path), '.');

	return dot ? dot + 1 : "";
}

const char *path_of_temporary_files(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

void path_remove_dots(char *path)
{
	char *const start = path + (path[0] == '/');
	char *floor = start, *end = start; // ".." removes nothing before `floor`

	for (const char *next = start; *next;) {
		const size_t len = strcspn(next, "/");
		const bool is_parent = len == 2 && next[0] == '.' && next[1] == '.';

		if (is_parent && end > floor) {
			while (end > floor && *--end != '/')
				continue;
		} else if (is_parent ? start == path : len && !(len == 1 && next[0] == '.')) {
			if (end > start)
				*end++ = '/';
			end = (char *)memmove(end, next, len) + len;
			floor = is_parent ? end : floor;
		}
		next += len + (next[len] == '/');
	}
	*end = '\0';
}
