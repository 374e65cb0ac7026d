// The options of a -cc1 job that concern the passes which pgokit runs in clang's place.
#pragma once

#include "base/words.h"
#include "ir/pipeline/clang_remarks.h"
#include "ir/pipeline/gcov.h"

// Returns false if the job's early passes would add nothing for gcov.
bool job_read_gcov(const struct text_list *job, struct ir_gcov *out);

// Keeps the job from running the gcov pass.
void job_drop_gcov(struct text_list *job);

// The regular expression for the passes whose remarks of that kind are shown, or NULL for none.
const char *job_remark_pattern(const struct text_list *job, enum remark_kind kind);
