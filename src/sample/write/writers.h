// What the writers of sample profiles share.
#pragma once

#include "sample/file.h"
#include "sample/symbols.h"

// The first LLVM release that reads each feature.
enum {
	RELEASE_WITH_CONTEXTS = 12,      // and probes, split layouts and MD5 names of fixed length
	RELEASE_WITH_ATTRIBUTES = 13,    // and flow-sensitive discriminators
	RELEASE_WITH_CONTEXT_TABLE = 14, // and metadata for inlinees
	RELEASE_WITH_FLAT_MARKS = 20,
	RELEASE_WITH_VTABLES = 22,
};

// A profile, cut down to what the format and the release can hold.
struct sample_fitted {
	struct sample_write_options options; // `release` is never 0
	uint32_t flags;                      // enum sample_flag
	bool vtables, attributes, inlinee_metadata;
	struct sample_function_list functions; // in the order of output
	struct sample_name_set names;          // sorted
	struct name_list symbols;              // sorted, and all spelled out
	struct summary summary;
	struct sample_profile rewritten; // holds functions that had to change
	struct arena scratch;
};

struct pgokit_error *sample_write_text(struct sample_fitted *fitted, struct buffer *out);
void sample_write_binary(struct sample_fitted *fitted, struct buffer *out);
struct pgokit_error *sample_write_extbinary(struct sample_fitted *fitted, struct buffer *out);

// The pieces of the binary format that extbinary uses too.
void sample_encode_summary(const struct summary *summary, struct buffer *out);
void sample_encode_strings(const struct name_list *names, struct buffer *out);
void sample_encode_name(const struct sample_fitted *fitted, const struct name *name,
                        struct buffer *out);
void sample_encode_location(struct sample_location location, struct buffer *out);

// Encodes the part of a function's record that follows its name or context.
void sample_encode_body(struct sample_fitted *fitted, const struct sample_function *function,
                        struct buffer *out);

// Appends the function's context, such as "[main:3 @ f]". Fails if a name in it would make the text
// parse as a different context.
struct pgokit_error *sample_spell_context(struct sample_fitted *fitted,
                                          const struct sample_function *function,
                                          struct buffer *out);
