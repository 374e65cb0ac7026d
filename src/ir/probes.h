// Pseudo-probes: numbered marks on blocks and calls, which profiles can count in place of lines.
#pragma once

#include "base/memory.h"
#include "ir/debug_location.h"

struct ir_probe {
	uint32_t id;
	uint32_t percent; // this copy's share of the count, if the code was duplicated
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

// Fills an empty list. It stays empty for a module without probes.
struct pgokit_error *ir_probe_checksums(const struct ir_module *ir, struct ir_probe_checksums *out);

// False unless the instruction is a block's probe, or a call that has one.
bool ir_probe_of(struct ir_scopes *scopes, LLVMValueRef instruction, struct ir_probe *out);

// A call's probe is packed into its discriminator.
bool ir_is_probe_discriminator(uint32_t discriminator);
uint32_t ir_probe_id(uint32_t discriminator);

// What stands for the discriminator that the probe displaced.
uint32_t ir_probe_base_discriminator(uint32_t discriminator);
