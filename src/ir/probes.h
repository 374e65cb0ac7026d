// Reads pseudo-probes: numbered markers on blocks and calls, which a sample profile can be keyed by
// instead of source lines.
#pragma once

#include "base/memory.h"
#include "ir/debug_location.h"

struct ir_probe {
	uint32_t id;
	uint32_t percent; // the distribution factor: this copy's share if the code was duplicated
};

// The checksum of a function's control flow when its probes were inserted.
struct ir_probe_checksum {
	struct str name;
	uint64_t checksum;
};

struct ir_probe_checksums {
	struct ir_probe_checksum *items;
	size_t len, capacity;
};

bool ir_has_probes(const struct ir_module *ir);

// Lists the checksum of each function in `out`, which must be empty. It stays empty if the module
// has no probes.
struct pgokit_error *ir_probe_checksums(const struct ir_module *ir, struct ir_probe_checksums *out);

// Reads the probe of an llvm.pseudoprobe intrinsic, which marks a block, or of a call that has one.
// Returns false for any other instruction.
bool ir_probe_of(struct ir_scopes *scopes, LLVMValueRef instruction, struct ir_probe *out);

// A call's probe is packed into its discriminator.
bool ir_is_probe_discriminator(uint32_t discriminator);
uint32_t ir_probe_id(uint32_t discriminator);

// Returns the base discriminator that the call had before the probe replaced it. If the encoding
// did not keep that, returns the probe's id instead.
uint32_t ir_probe_base_discriminator(uint32_t discriminator);
