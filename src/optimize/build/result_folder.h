// The folder that shows the user a build's programs. Programs may hold the paths at which they were
// built, so the build stays where it is, and this folder has second names for its files.
#pragma once

#include "optimize/build/builder.h"

// `path` must not exist.
struct pgokit_error *result_folder_make(struct job *job, const struct build *build,
                                        const char *path);

// Whether the published programs are those of the build in this folder.
bool result_folder_shows(struct job *job, const char *build_folder);

// A link to the build's programs, which survives a move of the output folder.
struct pgokit_error *result_link_make(struct job *job, const struct build *build, const char *path);
