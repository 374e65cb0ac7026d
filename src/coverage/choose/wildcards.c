// glob() would bring the lookup of users, and with it shared libraries, into the static executable.

#include "coverage/choose/wildcards.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "base/io/path.h"

static int compare_paths(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static struct pgokit_error *list_matches(const char *folder, const char *pattern,
                                         struct arena *arena, struct text_list *out)
{
	AUTO(folder_close) DIR *stream = opendir(*folder ? folder : ".");
	const struct dirent *entry;

	if (!stream && (errno == ENOENT || errno == ENOTDIR))
		return NULL;
	while (stream && (errno = 0, entry = readdir(stream))) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
		    fnmatch(pattern, entry->d_name, FNM_PERIOD) != 0)
			continue;
		const char *path = path_join_in(arena, str_from(folder), entry->d_name);
		if (!path || !VECTOR_PUSH(out, path))
			return error_no_memory();
	}
	return errno ? error_system(errno, "Could not read directory %s", folder) : NULL;
}

// `rest` is the part of the pattern that lies below `folder`.
static struct pgokit_error *expand_below(const char *folder, const char *rest, struct arena *arena,
                                         struct text_list *out)
{
	AUTO_FREE struct text_list matches = { 0 };
	struct pgokit_error *err = NULL;

	rest += strspn(rest, "/");
	if (!*rest)
		return access(folder, F_OK) != 0 || VECTOR_PUSH(out, folder) ? NULL
		                                                             : error_no_memory();
	const size_t len = strcspn(rest, "/");
	const char *name = arena_text(arena, (struct str){ rest, len });
	if (!name)
		return error_no_memory();
	if (strpbrk(name, "*?["))
		err = list_matches(folder, name, arena, &matches);
	else if (!(name = path_join_in(arena, str_from(folder), name)) ||
	         !VECTOR_PUSH(&matches, name))
		err = error_no_memory();
	mem_sort((void *)matches.items, matches.len, sizeof(*matches.items), compare_paths);
	for (size_t i = 0; !err && i < matches.len; i++)
		err = expand_below(matches.items[i], rest + len, arena, out);
	return err;
}

struct pgokit_error *wildcards_expand(const char *pattern, struct arena *arena,
                                      struct text_list *out)
{
	const size_t before = out->len;
	struct pgokit_error *err =
		strpbrk(pattern, "*?[") && access(pattern, F_OK) != 0 && errno != ENAMETOOLONG
			? expand_below(pattern[0] == '/' ? "/" : "", pattern, arena, out)
			: NULL;

	return err || out->len > before || VECTOR_PUSH(out, pattern) ? err : error_no_memory();
}
