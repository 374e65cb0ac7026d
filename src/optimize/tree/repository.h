// A repository for a copy of the tree, so that a build can ask for its version.
#pragma once

#include "base/error.h"

// Makes `path` stand for the repository `original`. Git gets one of its own that borrows the
// original's objects, because `git submodule update` would otherwise move the user's submodules to
// the copy. Other systems get a link.
struct pgokit_error *tree_copy_repository(const char *original, const char *path);

// Removes what that made, and nothing else.
struct pgokit_error *tree_remove_repository(const char *path);
