// The profiles in the work folder. Each is named after its contents, so a build's flags change
// exactly when its profile does, and no compiler cache can miss that.
#pragma once

#include "optimize/job/job.h"

// A file, or gcc's folder of counters.
struct stored_profile {
	const char *path;
	uint64_t hash;
};

// A hash of a file, or of all the files in a folder. It is never 0.
struct pgokit_error *profile_hash(const char *path, uint64_t *out);

// How many files in or below the folder have this extension, and are not empty.
size_t profile_count_files(const char *folder, const char *extension);

// Where a step writes a profile before it is stored.
const char *profile_draft(struct job *job);

// Moves a profile into the store.
struct pgokit_error *profile_store(struct job *job, const char *path, struct stored_profile *out);

// Finds the profile that the named step made from the same inputs.
bool profile_recall(struct job *job, const char *step, uint64_t key, struct stored_profile *out);
struct pgokit_error *profile_remember(struct job *job, const char *step, uint64_t key,
                                      struct stored_profile profile);

// Deletes the profiles that no step remembers.
struct pgokit_error *profiles_remove_forgotten(struct job *job);

// Appends the option that makes pgokit write for that release, if it knows the release.
void profile_add_target(struct job *job, unsigned release, struct text_list *command);
