// Reads debug locations. Sample profiles are keyed by function name, line offset and discriminator,
// and LLVM's C interface has getters for only some of what that takes.
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "ir/module.h"

// What a sample profile needs to know about the scope of a debug location.
struct ir_scope {
	LLVMMetadataRef subprogram;
	struct str name;        // of the subprogram: its linkage name, if it has one
	uint32_t first_line;    // of the subprogram
	uint32_t discriminator; // still encoded; see ir_base_discriminator()
};

// A cache of scopes. To initialise it, set `ir` and zero the rest. If memory runs out, a look-up
// returns an empty scope and sets `failed`.
struct ir_scopes {
	const struct ir_module *ir;
	struct table index;
	struct arena arena;
	bool failed;
};

// A source position to show to the user. A zeroed struct means that it is unknown.
struct ir_place {
	struct str file;
	uint32_t line, column;
	struct str directory; // what a relative `file` is relative to; may be empty
};

// These return the instruction's DILocation and the function's DISubprogram, or NULL if it has
// none.
LLVMMetadataRef ir_location(LLVMValueRef instruction);
LLVMMetadataRef ir_subprogram(LLVMValueRef function);

// If the code at `location` was inlined, returns the location of the call. Otherwise returns NULL.
LLVMMetadataRef ir_inlined_at(LLVMMetadataRef location);

uint32_t ir_location_line(LLVMMetadataRef location);
const struct ir_scope *ir_location_scope(struct ir_scopes *scopes, LLVMMetadataRef location);

// Returns the subprogram's linkage name if it has one, and otherwise its source name.
struct str ir_subprogram_name(const struct ir_module *ir, LLVMMetadataRef subprogram);

// The line of the opening brace.
uint32_t ir_subprogram_body_line(const struct ir_module *ir, LLVMMetadataRef subprogram);

// Returns the line as sample profiles number it: the low 16 bits of its distance from the first
// line of the function that it was written in.
uint32_t ir_line_offset(struct ir_scopes *scopes, LLVMMetadataRef location);

// Returns the base discriminator, which is the part that tells apart the blocks of one source line
// before optimisation. Later passes add the other parts, such as the duplication factor.
uint32_t ir_base_discriminator(uint32_t discriminator, bool flow_sensitive);

// Extends `inner_hash` with the location's whole inline stack, innermost frame first. Hashing an
// instruction's location and then a call's gives the hash that the instruction will have once it is
// inlined at that call.
uint64_t ir_hash_stack(uint64_t inner_hash, LLVMMetadataRef location);

// Given NULL, both return an unknown position.
struct ir_place ir_location_place(LLVMMetadataRef location);
struct ir_place ir_subprogram_place(LLVMMetadataRef subprogram);

// A path to the file of a known position: its name as it is if that leads to a file, and otherwise
// joined to its directory. The front end splits an absolute path after what it has in common with
// the working folder, and the rest alone then leads nowhere. Free the result. NULL when memory runs
// out.
char *ir_place_path(struct ir_place place);

void ir_scopes_free(struct ir_scopes *scopes);
