#include "optimize/tree/links.h"

#include "base/buffer.h"
#include "base/io/path.h"
#include "base/memory.h"
#include "optimize/tree/files.h"

static size_t depth_of(const char *path)
{
	size_t depth = 0;

	for (; *path; path++)
		depth += *path == '/';
	return depth;
}

// Whether a relative target climbs above the root, from a link that lies `depth` folders below it.
static bool climbs_out(size_t depth, const char *target)
{
	struct str name, rest = str_from(target);

	while (rest.len) {
		str_split(rest, '/', &name, &rest);
		if (str_equal(name, str_from(".."))) {
			if (depth-- == 0)
				return true;
		} else if (name.len && !str_equal(name, str_from("."))) {
			depth++;
		}
	}
	return false;
}

// Resolves as much of an absolute path as exists, since a link may name a file that the build is
// yet to make. Free the result. NULL if memory runs out.
static char *resolve_existing_part(const char *path)
{
	char *resolved = realpath(path, NULL);
	if (resolved)
		return resolved;

	struct str folder = path_folder(path);
	if (folder.len <= 1)
		return strdup(path);
	AUTO_FREE char *parent = strndup(folder.data, folder.len - 1);
	AUTO_FREE char *real_parent = parent ? resolve_existing_part(parent) : NULL;
	return real_parent ? path_join(str_from(real_parent), path_name(path)) : NULL;
}

const char *tree_link_target(struct arena *arena, const char *root, const char *path,
                             const char *target)
{
	if (target[0] != '/' && !climbs_out(depth_of(path), target))
		return arena_text(arena, str_from(target));

	AUTO_FREE char *link = path_join(str_from(root), path);
	const char *absolute = link ? path_resolve_in(arena, path_folder(link), target) : NULL;
	AUTO_FREE char *resolved = absolute ? resolve_existing_part(absolute) : NULL;
	if (!resolved)
		return NULL;
	const char *inside = path_below(root, resolved);
	if (!inside)
		return arena_text(arena, str_from(absolute));

	// A relative target also serves when the copy is moved.
	AUTO(buffer_free) struct buffer relative = { 0 };
	for (size_t depth = depth_of(path); depth; depth--)
		buffer_text(&relative, "../");
	buffer_text(&relative, *inside ? inside : ".");
	return relative.failed ? NULL : arena_text(arena, buffer_contents(&relative));
}
