// Choosing functions by their names, and by how much of them is covered.
#pragma once

#include "coverage/choose/patterns.h"
#include "coverage/model.h"

struct share_test {
	enum metric metric;
	bool is_below; // Otherwise the share must be above.
	double percent;
};

// A function must pass one of the tests of its name, and one of those of its shares. All zeros lets
// every function pass.
struct function_choice {
	bool tests_names;
	struct text_list name_parts, name_globs;
	struct patterns name_patterns;
	VECTOR(struct share_test) share_tests;
	struct arena arena;
};

static inline bool function_choice_is_set(const struct function_choice *choice)
{
	return choice->tests_names || choice->share_tests.len;
}

// Adds the names in a file of lines like "allowlist_fun:parse_*", which is LLVM's special case
// list.
struct pgokit_error *function_choice_add_list(struct function_choice *choice, const char *path,
                                              const struct warnings *warnings);

// Sets `is_filtered_out` of each function.
struct pgokit_error *choose_functions(const struct function_choice *choice,
                                      struct coverage *coverage);

void function_choice_free(struct function_choice *choice);
