// Writes optimisation remarks, as lines of text, in LLVM's YAML format, and as clang prints them.
#pragma once

#include "ir/pipeline/clang_remarks.h"

// Each remark is appended to the sinks that are not NULL. `text` gets no analysis remarks.
struct remarks {
	struct buffer *text, *yaml;
	struct clang_remarks *clang;
	// If this callback is set, it receives each text message. `text` is then only a scratch
	// buffer for the message being built.
	void (*take)(void *context, enum remark_kind kind, struct ir_place place,
	             struct str message);
	void *context;
};

// A remark being written. Its message is the concatenation of its arguments.
struct remark {
	struct buffer *text, *yaml, *clang;
	const char *clang_pass;
	const struct remarks *sinks;
	enum remark_kind kind;
	struct ir_place place;
};

static inline bool remarks_wanted(const struct remarks *remarks)
{
	return remarks->text || remarks->yaml || remarks->clang;
}

static inline bool remarks_want_analysis(const struct remarks *remarks)
{
	return remarks->yaml || (remarks->clang && remarks->clang->is_on[REMARK_ANALYSIS]);
}

// `location` may be NULL.
struct remark remark_begin(const struct remarks *remarks, enum remark_kind kind, const char *pass,
                           const char *name, LLVMValueRef function, LLVMMetadataRef location);

void remark_words(struct remark remark, const char *words);
// Words that only clang's form of the remark has.
void remark_clang_words(struct remark remark, const char *words);
void remark_value(struct remark remark, const char *key, struct str value);
void remark_number(struct remark remark, const char *key, uint64_t value);
void remark_signed(struct remark remark, const char *key, int value);
void remark_function(struct remark remark, const char *key, LLVMValueRef function);
void remark_location(struct remark remark, const char *key, LLVMMetadataRef location);

void remark_end(struct remark remark);
