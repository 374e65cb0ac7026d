// Reads the pseudo-probes that -fpseudo-probe-for-profiling emits for each IR block and call.
#pragma once

#include "base/table.h"
#include "binary/contents.h"

struct probe_descriptor {
	struct str name; // points into the binary's data
	uint64_t checksum;
};

// A node of the inline tree: a top-level function, or one inlined copy of a function.
struct probe_owner {
	uint64_t guid;
	size_t caller;       // 1 + the index of the owner it is inlined into; 0 at top level
	uint32_t call_index; // the index of the call's probe in that caller
};

struct pseudo_probe {
	uint64_t address;
	size_t owner;
	uint32_t index, discriminator;
	bool is_call;
};

// Probe addresses are relative to a function symbol, which is found by name. These are the probes
// of a function whose name several symbols have.
struct probe_claim {
	const char *name;
	size_t first, count; // in `unplaced`
};

// All zeros is an empty set.
struct pseudo_probes {
	struct pseudo_probe *items; // sorted by address
	size_t len, capacity;
	VECTOR(struct probe_owner) owners;
	VECTOR(struct probe_descriptor) descriptors;
	struct table descriptor_index;        // by GUID
	VECTOR(struct pseudo_probe) unplaced; // Their addresses count from the function's start.
	VECTOR(struct probe_claim) claims;
	// The number of claims that probe_claims_settle() had to leave out, and the name of one.
	const char *ambiguous_name;
	size_t ambiguous_count;
};

// A file without probes gives an empty set. Call probe_claims_settle() next.
struct pgokit_error *pseudo_probes_read(struct binary *binary,
                                        const struct binary_symbols *functions,
                                        struct pseudo_probes *out);

// Returns NULL if the function has no probes.
const struct probe_descriptor *pseudo_probes_describe(const struct pseudo_probes *probes,
                                                      uint64_t guid);

void pseudo_probes_free(struct pseudo_probes *probes);
