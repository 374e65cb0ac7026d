// The marks that -fpseudo-probe-for-profiling leaves for each source block and call.
#pragma once

#include "base/table.h"
#include "binary/contents.h"

struct probe_descriptor {
	struct str name; // lasts as long as the binary
	uint64_t checksum;
};

// A function's code, or one inlined copy of it.
struct probe_owner {
	uint64_t guid;
	size_t caller;       // the owner that it is inlined into, from 1; or 0
	uint32_t call_index; // the probe of that call
};

struct pseudo_probe {
	uint64_t address;
	size_t owner;
	uint32_t index, discriminator;
	bool is_call;
};

// All zeros is an empty set.
struct pseudo_probes {
	struct pseudo_probe *items; // by address
	size_t len, capacity;
	VECTOR(struct probe_owner) owners;
	VECTOR(struct probe_descriptor) descriptors;
	struct table descriptor_index; // by GUID
	// Probes are placed by their function's name, so these were left out: it has several
	// bodies.
	const char *ambiguous_name;
	size_t ambiguous_count;
};

// A file without probes gives an empty set.
struct pgokit_error *pseudo_probes_read(struct binary *binary,
                                        const struct binary_symbols *functions,
                                        struct pseudo_probes *out);

// NULL if the function has no probes.
const struct probe_descriptor *pseudo_probes_describe(const struct pseudo_probes *probes,
                                                      uint64_t guid);

void pseudo_probes_free(struct pseudo_probes *probes);
