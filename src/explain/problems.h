// Checks that the build really gains from the profile: that it gives this profile to the compiler,
// that the compiler accepts it, and that the training was more than a token run.
#pragma once

#include "base/words.h"
#include "explain/findings/findings.h"

struct problem_names {
	const char *id; // appears in JSON output, so it must not change
	const char *phrase;
};

extern const struct problem_names problem_names[PROBLEM_KIND_COUNT];

// Fills in the problems, after findings_make(). `paths` name the profile that was judged. If
// there are none, only the build is checked, and findings_make() need not have been called.
struct pgokit_error *findings_list_problems(struct findings *findings,
                                            const struct text_list *paths);
