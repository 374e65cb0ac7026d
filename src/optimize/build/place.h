// Where a build lies, which sources it compiles, and how the compiler sees their paths.
#pragma once

#include "optimize/build/builder.h"

// In a build's folder, this holds its copy of the sources.
#define OWN_MIRROR "tree"

// Sets the paths of a build in `folder`, and zeroes the rest. Nothing is created.
void build_locate(struct builder *builder, const char *folder, struct build *out);

bool build_has_own_copy(const struct build *build);

// A file in the build's folder.
const char *build_path(struct job *job, const struct build *build, const char *name);

// Makes "../lib" work in the build's copy, until the job is closed.
struct pgokit_error *build_link_neighbours(struct job *job, const struct build *build);

// The path that stands for a build's folder in the commands of all builds but the baseline.
const char *build_alias(struct job *job);

// Points that path at this build.
struct pgokit_error *build_select(struct job *job, const struct build *build);

// The top of the tree that the builds after the baseline compile, if they share one.
const char *build_shared_sources(const struct builder *builder);

// The flags that make __FILE__ and debug information name the user's files.
struct text_list build_prefix_maps(struct job *job, const struct build *build);

// The folder that the mirror of a copy stands for.
const char *build_mirrored_folder(struct job *job);
