// Taking paths apart and joining them, as text. Nothing here looks at the file system.
#pragma once

#include "base/arena.h"
#include "base/str.h"

// What follows the last slash: "b.c" for "src/b.c", and the whole path if it has no slash.
const char *path_name(const char *path);

// What precedes that name, with its slash: "src/" for "src/b.c", and "" for "b.c".
struct str path_folder(const char *path);

// The last component of a source path in a profile, which a Windows compiler may have written with
// backslashes.
struct str source_path_name(struct str path);

// "FOLDER/NAME", or only NAME if the folder is empty. Free the result. NULL when memory runs out.
char *path_join(struct str folder, const char *name);

// The same, but the result belongs to the arena.
const char *path_join_in(struct arena *arena, struct str folder, const char *name);

// Joins a relative path in the same way, and returns an absolute one as it is.
static inline const char *path_resolve_in(struct arena *arena, struct str folder, const char *path)
{
	return path[0] == '/' ? path : path_join_in(arena, folder, path);
}

// The part of `path` below `folder`: "" for the folder itself, and NULL if the path lies elsewhere.
// Both are compared as text.
const char *path_below(const char *folder, const char *path);

// What follows the last dot of the path's name, or "".
const char *path_extension(const char *path);

// The folder that TMPDIR names, or else /tmp.
const char *path_of_temporary_files(void);

// Removes empty components, "." and each ".." with the component before it, in place. A relative
// path keeps the ".." at its start. The result has no slash at its end, unless it is "/".
void path_remove_dots(char *path);
