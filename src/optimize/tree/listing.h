// What a source tree holds, and what has changed in it since an earlier run.
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include "base/memory.h"
#include "base/words.h"

// Saved listings hold these numbers.
enum tree_kind {
	TREE_PLAIN,      // a folder, a link, or a file that is none of the below
	TREE_OBJECT,     // an object file, an archive or bitcode
	TREE_COMPILED,   // a program, a shared library, a precompiled header or one of libtool's
	                 // files
	TREE_REPOSITORY, // .git, .hg or .svn, whose contents are not listed
	TREE_KIND_COUNT,
};

struct tree_entry {
	const char *path; // relative to the root
	mode_t mode;
	uint64_t hash; // of the contents, or of a link's target
	enum tree_kind kind;
	const char *target; // what a link must point to in a copy; otherwise ""
	uint64_t size, inode;
	struct timespec modified, status_changed;
};

// All zeros is an empty one.
struct tree_listing {
	const char *root;                  // absolute, without links
	VECTOR(struct tree_entry) entries; // sorted by path
	int64_t started;                   // when the listing was begun, in seconds since 1970
	struct arena arena;
};

// Lists the tree, without the folder `excluded` (absolute, without links; it may lie elsewhere).
// `known` (may be NULL) is an earlier listing, whose hashes spare reading unchanged files.
//
// Also left out are other builds' folders, gcc's counters, our own standard output and error,
// sockets, FIFOs and devices, and, with a warning, whatever cannot be read.
struct pgokit_error *tree_list(const char *root, const char *excluded,
                               const struct tree_listing *known, const struct warnings *warnings,
                               struct tree_listing *out);

// NULL if the listing has no such path.
const struct tree_entry *tree_find(const struct tree_listing *listing, const char *path);

struct pgokit_error *tree_listing_save(const struct tree_listing *listing, const char *path);

// A missing, damaged or other-version file gives `*is_found` false and an empty listing.
struct pgokit_error *tree_listing_load(const char *path, struct tree_listing *out, bool *is_found);

void tree_listing_free(struct tree_listing *listing);

// A file that was only touched has not changed; one whose executable bit changed has.
bool tree_entry_has_changed(const struct tree_entry *before, const struct tree_entry *now);

// Paths of files and links (not folders), borrowed from the listings. All zeros is no change.
struct tree_changes {
	struct text_list added, changed, removed;
};

struct pgokit_error *tree_compare(const struct tree_listing *before, const struct tree_listing *now,
                                  struct tree_changes *out);
void tree_changes_free(struct tree_changes *changes);

// A hash of the names of everything in a folder and the sizes and times of its files, without
// following links, to tell whether a build wrote there.
struct pgokit_error *tree_stamp(const char *folder, uint64_t *out);
