// Copies of a source tree, in which builds may write what they like.
#pragma once

#include "optimize/tree/listing.h"

// Makes `folder` (and its parents) a copy of `now`. `before` is the listing that it was last made
// from (empty for a new copy); only what differs is written or removed, and what a build has put
// there stays. After a failure the copy matches neither listing.
//
// A new copy keeps the files' times, so that autotools regenerate nothing. An update gives what it
// writes the current time. Compiled files always get a very old one, so that make rebuilds those
// that it has rules for.
struct pgokit_error *tree_copy(const struct tree_listing *before, const struct tree_listing *now,
                               const char *folder);

// The same for a copy whose build will not run again. Files that the build has made or changed
// stay.
struct pgokit_error *tree_copy_around_products(const struct tree_listing *before,
                                               const struct tree_listing *now, const char *folder);

// Whether a file that is new in the tree would replace one that the build in `folder` has made.
bool tree_adds_product(const struct tree_listing *before, const struct tree_listing *now,
                       const char *folder);

// Appends the paths (relative, kept in the arena) of the copied object files, archives and programs
// that a build has not made anew.
struct pgokit_error *tree_find_prebuilt(const struct tree_listing *listing, const char *folder,
                                        struct arena *arena, struct text_list *out);

// Whether a compiled file has changed that the build in `folder` did not make anew, such as a
// vendor's library. Its old time would hide the change from make, so the build must start afresh.
// Ask before updating the copy.
bool tree_prebuilt_has_changed(const struct tree_listing *before, const struct tree_listing *now,
                               const char *folder);
