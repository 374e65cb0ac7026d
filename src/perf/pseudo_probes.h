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

// All zeros is an empty set.
struct pseudo_probes {
	struct pseudo_probe *items; // sorted by address
	size_t len, capacity;
	VECTOR(struct probe_owner) owners;
	VECTOR(struct probe_descriptor) descriptors;
	struct table descriptor_index; // by GUID
	// Probe addresses are relative to a function symbol, which is found by name. If several
	// functions have that name, the probes are left out. These fields give one such name, and
	// the number of functions left out.
	const char *ambiguous_name;
	size_t ambiguous_count;
};

// A file without probes gives an empty set.
struct pgokit_error *pseudo_probes_read(struct binary *binary,
                                        const struct binary_symbols *functions,
                                        struct pseudo_probes *out);

// Returns NULL if the function has no probes.
const struct probe_descriptor *pseudo_probes_describe(const struct pseudo_probes *probes,
                                                      uint64_t guid);

void pseudo_probes_free(struct pseudo_probes *probes);
