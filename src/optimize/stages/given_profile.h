// Fitting a profile that the user brings to today's code and compiler.
#pragma once

#include "optimize/build/flags.h"
#include "optimize/stages/profiles.h"

// Fails early if the path is no profile, so that the user does not wait for a build to learn it.
struct pgokit_error *given_profile_check(const struct builder *builder, const char *path);

struct fitted_profile {
	struct stored_profile stored;
	bool is_repaired;
	// The share of the given profile that the repaired one applies. Dropped samples count as
	// lost.
	double percent;
};

// The kind of profile decides the recipe.
struct pgokit_error *given_profile_fit(struct builder *builder, const struct compiler *compiler,
                                       const char *path, struct recipe *recipe,
                                       struct fitted_profile *out);
