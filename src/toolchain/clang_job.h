// Reading and changing one of clang's jobs: a command line that its driver would run, such as
// `clang -cc1 ...` or the linker's. Word 0 is the program, so an index of 0 means "not found".
#pragma once

#include "base/words.h"
#include "toolchain/level.h"

// The index of the last word that equals `word`. If `word` ends in "=", any value may follow it.
size_t job_find(const struct text_list *job, const char *word);

// The word after the last `option`, or NULL.
const char *job_value(const struct text_list *job, const char *option);

// The rest of the last word that starts with `option`, which ends in "=". NULL if there is none.
const char *job_joined_value(const struct text_list *job, const char *option);

// Whether the job turns source into code, which is where profiles are used.
bool job_is_compilation(const struct text_list *job);

// The index of the word that says what to write, such as -emit-obj.
size_t job_action(const struct text_list *job);

// The source file, or NULL if there is none.
const char *job_input(const struct text_list *job);

enum opt_level job_level(const struct text_list *job);

// Whether the job writes gcov's notes or adds its counters.
bool job_uses_gcov(const struct text_list *job);

// Removes each use of an option that takes `value_count` further words.
void job_drop(struct text_list *job, const char *option, size_t value_count);
