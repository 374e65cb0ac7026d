// Reading and changing one step of a plan, which is the command line of `clang -cc1`.
#pragma once

#include "cli/common/options.h"
#include "ir/passes.h"

// Whether the step turns source into code, and so is where profiles belong.
bool is_compilation(const struct text_list *step);

// The index of the word that says what to write, or 0.
size_t step_action(const struct text_list *step);

// NULL if there is none.
const char *step_input(const struct text_list *step);

enum ir_level step_level(const struct text_list *step);

// False when memory runs out.
bool step_append(struct text_list *list, const char *const *words, size_t len);

#define STEP_APPEND(list, ...)                                                                     \
	step_append(list, (const char *[]){ __VA_ARGS__ },                                         \
	            sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(const char *))

// Removes each use of an option that takes `value_count` further words.
void step_drop(struct text_list *list, const char *option, size_t value_count);
