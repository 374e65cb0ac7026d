// The remarks that clang's -Rpass options ask for, on the work that pgokit does in clang's place.
#pragma once

#include <regex.h>

#include "ir/debug_location.h"

enum remark_kind {
	REMARK_PASSED,
	REMARK_MISSED,
	REMARK_ANALYSIS,
	REMARK_KIND_COUNT,
};

// The option for each kind, without "-R": "pass", "pass-missed" and "pass-analysis".
extern const char *const remark_option_names[REMARK_KIND_COUNT];

// All zeros asks for no remarks.
struct clang_remarks {
	regex_t passes[REMARK_KIND_COUNT];
	bool is_on[REMARK_KIND_COUNT];
	struct table subprograms_by_file; // for the directory, which LLVM's remarks leave out
	struct buffer text;               // the remarks so far
};

// Each pattern is a regular expression for the names of passes, or NULL for none.
struct pgokit_error *clang_remarks_init(struct clang_remarks *remarks,
                                        const char *const patterns[REMARK_KIND_COUNT]);

bool clang_remarks_are_on(const struct clang_remarks *remarks);
bool clang_remarks_want(const struct clang_remarks *remarks, enum remark_kind kind,
                        const char *pass);

// The message is appended to `text` between these two calls.
void clang_remark_begin(struct clang_remarks *remarks, struct ir_place place);
void clang_remark_end(struct clang_remarks *remarks, enum remark_kind kind, const char *pass);

// Collects the remarks of the passes that run on the module from now on. NULL stops that.
void clang_remarks_listen(struct clang_remarks *remarks, struct ir_module *ir);

void clang_remarks_free(struct clang_remarks *remarks);
