// Reading debug locations. LLVM's C interface hides half of what sample profiles are keyed by.
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "ir/module.h"

struct ir_scope {
	LLVMMetadataRef subprogram;
	struct str name;        // of the subprogram: its linkage name, if it has one
	uint32_t first_line;    // of the subprogram
	uint32_t discriminator; // as encoded
};

// Set `ir` and zero the rest. Running out of memory is remembered, and gives empty scopes.
struct ir_scopes {
	const struct ir_module *ir;
	struct table index;
	struct arena arena;
	bool failed;
};

// A place to show to the user. All zeros is no place.
struct ir_place {
	struct str file;
	uint32_t line, column;
	struct str directory; // that a relative `file` is in; may be empty
};

// NULL if there is none.
LLVMMetadataRef ir_location(LLVMValueRef instruction);
LLVMMetadataRef ir_subprogram(LLVMValueRef function);

// The location of the call that this code was inlined for, or NULL.
LLVMMetadataRef ir_inlined_at(LLVMMetadataRef location);

uint32_t ir_location_line(LLVMMetadataRef location);
const struct ir_scope *ir_location_scope(struct ir_scopes *scopes, LLVMMetadataRef location);

// As in `struct ir_scope`.
struct str ir_subprogram_name(const struct ir_module *ir, LLVMMetadataRef subprogram);

// The line of the opening brace.
uint32_t ir_subprogram_body_line(const struct ir_module *ir, LLVMMetadataRef subprogram);

// The line as sample profiles count it, from the first line of the function that it was written in.
uint32_t ir_line_offset(struct ir_scopes *scopes, LLVMMetadataRef location);

// The part of a discriminator that the front end assigned. Passes add the rest.
uint32_t ir_base_discriminator(uint32_t discriminator, bool flow_sensitive);

// A hash of a location's whole inline stack. Adding frames one by one, innermost first, to a hash
// of 0 gives the same as inlining would.
uint64_t ir_hash_stack(uint64_t inner_hash, LLVMMetadataRef location);

// Both take NULL.
struct ir_place ir_location_place(LLVMMetadataRef location);
struct ir_place ir_subprogram_place(LLVMMetadataRef subprogram);

void ir_scopes_free(struct ir_scopes *scopes);
