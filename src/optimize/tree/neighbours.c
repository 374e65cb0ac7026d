#include "optimize/tree/neighbours.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "base/io/path.h"
#include "optimize/tree/files.h"
#include "optimize/tree/recognise.h"
#include "optimize/tree/repository.h"

enum {
	MIRRORED_LEVELS = 3
};

// One ancestor of the tree. Both of its paths end in a slash.
struct level {
	char real[PATH_MAX], mirrored[PATH_MAX];
	struct str child; // the name in it that leads to the tree
};

// The last components of the root: "repo/build/cmake" for /home/u/repo/build/cmake.
static const char *mirrored_part(const char *root)
{
	size_t levels = 0;

	for (const char *at = root + strlen(root); at > root; at--)
		if (at[-1] == '/' && ++levels == MIRRORED_LEVELS)
			return at;
	return root + 1;
}

// Steps through the ancestors from the top. `level` starts as all zeros.
static bool next_level(const char *root, const char *mirror, struct level *level)
{
	const char *top = mirrored_part(root);
	const char *child = level->child.data ? level->child.data + level->child.len : top;

	child += *child == '/';
	level->child = (struct str){ child, strcspn(child, "/") };
	return *child &&
	       snprintf(level->real, PATH_MAX, "%.*s", (int)(child - root), root) < PATH_MAX &&
	       snprintf(level->mirrored, PATH_MAX, "%s/%.*s", mirror, (int)(child - top), top) <
	               PATH_MAX;
}

const char *tree_place_in_mirror(struct arena *arena, const char *root, const char *mirror)
{
	const char *part = mirrored_part(root);

	return *part ? path_join_in(arena, str_from(mirror), part)
	             : arena_text(arena, str_from(mirror));
}

struct pgokit_error *tree_clear_place(const char *root, const char *place)
{
	const char *part = mirrored_part(root);
	size_t len = strlen(place), part_len = strlen(part);

	if (len <= part_len || strcmp(place + len - part_len, part) ||
	    place[len - part_len - 1] != '/')
		return NULL;
	for (size_t end = len - part_len + 1; end <= len; end++) {
		if (place[end] && place[end] != '/')
			continue;
		AUTO_FREE char *path = strndup(place, end);
		if (!path)
			return error_no_memory();
		if (is_link(path) && unlink(path))
			return error_system(errno, "cannot remove %s", path);
	}
	return NULL;
}

static struct pgokit_error *link_neighbour(const struct level *level, const char *name,
                                           const char *excluded)
{
	AUTO_FREE char *original = path_join(str_from(level->real), name);
	AUTO_FREE char *link = path_join(str_from(level->mirrored), name);

	if (!original || !link)
		return error_no_memory();
	if (str_equal(str_from(name), level->child) || (excluded && path_below(original, excluded)))
		return NULL;
	if (tree_is_repository(name))
		return tree_copy_repository(original, link);
	if (symlink(original, link) && errno != EEXIST)
		return error_system(errno, "cannot make the link %s", link);
	return NULL;
}

static struct pgokit_error *link_level(const struct level *level, const char *excluded)
{
	AUTO(folder_close) DIR *folder = opendir(level->real);
	if (!folder && errno_is_shortage(errno))
		return error_system(errno, "cannot read %s", level->real);

	struct pgokit_error *err = folder_create_all(level->mirrored);
	for (const char *name; !err && folder && (name = folder_next_name(folder));)
		if (!(err = error_if_stopped()))
			err = link_neighbour(level, name, excluded);
	return err;
}

struct pgokit_error *tree_link_neighbours(const char *root, const char *mirror,
                                          const char *excluded)
{
	struct level level = { 0 };
	AUTO_FREE char *place = path_join(str_from(mirror), mirrored_part(root));
	struct pgokit_error *err = place ? tree_clear_place(root, place) : error_no_memory();

	tree_unlink_neighbours(root, mirror);
	while (!err && next_level(root, mirror, &level))
		err = link_level(&level, excluded);
	return err;
}

// Ours are absolute and keep the name. That also tells those of a tree that has since been moved.
static bool is_link_to_neighbour(const char *path)
{
	AUTO_FREE char *target = link_read(path);

	return target && target[0] == '/' && strcmp(path_name(target), path_name(path)) == 0;
}

static void unlink_level(const struct level *level)
{
	AUTO(folder_close) DIR *folder = opendir(level->mirrored);

	for (const char *name; folder && (name = folder_next_name(folder));) {
		AUTO_FREE char *path = path_join(str_from(level->mirrored), name);
		if (path && tree_is_repository(name))
			error_free(tree_remove_repository(path));
		else if (path && is_link_to_neighbour(path))
			unlink(path);
	}
}

void tree_unlink_neighbours(const char *root, const char *mirror)
{
	for (struct level level = { 0 }; next_level(root, mirror, &level);) {
		unlink_level(&level);
		// The next level must not be entered through a link, or the user's own would go.
		AUTO_FREE char *name = strndup(level.child.data, level.child.len);
		AUTO_FREE char *child = name ? path_join(str_from(level.mirrored), name) : NULL;
		if (!child || (is_link(child) && unlink(child)))
			return;
	}
}

bool tree_holds_original(const char *root, const char *mirror, const char *path)
{
	if (path_below(mirror, path))
		return false;
	if (path_below(root, path))
		return true;
	for (struct level level = { 0 }; next_level(root, mirror, &level);) {
		if (!str_starts_with(str_from(path), level.real))
			return false;
		const char *name = path + strlen(level.real);
		char link[PATH_MAX];
		if (snprintf(link, sizeof(link), "%s%.*s", level.mirrored, (int)strcspn(name, "/"),
		             name) < PATH_MAX &&
		    is_link_to_neighbour(link))
			return true;
	}
	return false;
}
