// Reading from an extbinary file the functions that can concern one module.
#pragma once

#include "ir/module.h"
#include "profile/lookup.h"

// All zeros is an empty one. A filled one must not be moved.
struct sample_excerpt {
	struct name_pool names;
	struct sample_profile profile;
	struct sample_mentions mentions;
};

struct pgokit_error *sample_read_excerpt(const struct ir_module *ir,
                                         const struct profile_lookup *file,
                                         struct sample_excerpt *out);

void sample_excerpt_free(struct sample_excerpt *excerpt);
