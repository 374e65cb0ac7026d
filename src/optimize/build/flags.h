// The flags that turn a project's ordinary build into one that makes or uses a profile.
#pragma once

#include "optimize/build/compiler.h"

// How samples are tied to code.
enum sample_anchors {
	ANCHORS_RECORDED, // as `pgokit record` advises for the compiler
	ANCHORS_LINES,
	ANCHORS_LINES_AND_UNIQUE_NAMES,
};

// What all builds after the baseline have in common.
struct recipe {
	struct job *job;
	const struct compiler *compiler;
	enum method method;
	struct build_plan common;
	const char *sample_option; // takes the path of a sample profile
	bool has_lto;
};

// Without the means for LTO, that is an error if the user asked for it by name, else a warning.
struct pgokit_error *recipe_make(struct builder *builder, const struct compiler *compiler,
                                 enum method method, enum sample_anchors anchors,
                                 struct recipe *out);

// These return plans without a name. `raw` is the folder in which counters arrive.
struct build_plan plan_for_training(const struct recipe *recipe, const char *raw);
struct build_plan plan_for_use(const struct recipe *recipe, const char *profile);
struct build_plan plan_for_context_training(const struct recipe *recipe, const char *profile,
                                            const char *raw);

// BOLT needs the linker to keep relocations.
void plan_keep_relocations(const struct recipe *recipe, struct build_plan *plan);
