// Making links work from a copy of the tree.
#pragma once

#include "base/arena.h"

// The target for a copy of the link at `path`, which is relative to `root`. A link into the tree
// leads into the copy, so that a build cannot write to the original through it. A link out of the
// tree leads where it did. NULL if memory runs out.
const char *tree_link_target(struct arena *arena, const char *root, const char *path,
                             const char *target);
