// A copy lies a few folders deep in a "mirror" folder, so that "../lib" can work in it. The mirror
// and the folders between it and the copy stand for the tree's three nearest ancestors.
//
// `root` is absolute and without links throughout.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// For root /home/u/repo/build/cmake this gives MIRROR/repo/build/cmake. NULL if memory runs out.
const char *tree_place_in_mirror(struct arena *arena, const char *root, const char *mirror);

// Fills the copy's ancestors in the mirror with links to the real neighbours, except those that are
// or hold `excluded`. What a build has put there stays.
struct pgokit_error *tree_link_neighbours(const char *root, const char *mirror,
                                          const char *excluded);
void tree_unlink_neighbours(const char *root, const char *mirror);

// Whether `path` (absolute, without links) lies in the real tree or in a neighbour that is linked.
// What lies in the mirror is no original, even if the mirror is in the tree.
bool tree_holds_original(const char *root, const char *mirror, const char *path);

// A killed run for another tree can have left a link to a neighbour where this tree's copy or one
// of its ancestors belongs. This removes it, so that the copy is not written through it.
struct pgokit_error *tree_clear_place(const char *root, const char *place);
