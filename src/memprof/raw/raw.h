// The raw format that the MemProf runtime writes. A file has one or more dumps, and each lists
// allocation statistics by call stack. The stacks are unsymbolised addresses.
#pragma once

#include "base/buffer.h"
#include "format/names/names.h"
#include "memprof/model.h"

#define MEMPROF_RAW_MAGIC UINT64_C(0xff6d70726f667281)

// Executable memory of the profiled process.
struct memprof_segment {
	uint64_t start, end, module_base;
	struct str build_id;
};

// Consecutive dumps with the same segments come from one process.
struct memprof_process {
	const struct memprof_segment *items;
	size_t len;
};

struct memprof_raw_context {
	size_t process;
	uint64_t id;
	struct str addresses; // 64 bits each, little-endian, innermost first
	struct memprof_info info;
	uint64_t *histogram; // accesses to each part of the allocation; `info` has the length
};

// A parsed raw file, which points into the file's bytes. All zeros is its initial value.
struct memprof_raw {
	const char *path;
	uint32_t version;
	size_t dumps;
	bool overflowed;
	VECTOR(struct memprof_process) processes;
	VECTOR(struct memprof_raw_context) contexts;
	struct arena arena;
};

// The version that a raw file claims to be; 0 if `head` is too short.
uint64_t memprof_raw_version(struct str head);
bool memprof_raw_is_supported(uint64_t version);

struct pgokit_error *memprof_raw_read(struct str bytes, const char *path, struct memprof_raw *out);
void memprof_raw_free(struct memprof_raw *raw);

struct memprof_frames {
	const struct memprof_frame *items;
	size_t len;
};

// A callback that symbolises an address to its inline stack, innermost frame first. An empty result
// skips the address. The frames must stay valid until memprof_raw_resolve() returns.
struct memprof_resolver {
	struct pgokit_error *(*resolve)(void *context, const struct memprof_process *process,
	                                uint64_t address, struct memprof_frames *out);
	void *context;
};

// Links the allocations of a profile to the raw contexts that they came from.
struct memprof_raw_origins {
	VECTOR(size_t) contexts; // raw context indexes, by allocation position
	size_t resolved_contexts;
};

// Adds the contexts that have a frame in the program to the empty profile `out`.
struct pgokit_error *memprof_raw_resolve(const struct memprof_raw *raw,
                                         const struct memprof_resolver *resolver,
                                         struct memprof_raw_origins *origins,
                                         struct memprof_profile *out);

// Prints what `show` reports for a raw file and the finished profile made from it. `names` holds
// the names of the functions.
struct pgokit_error *memprof_raw_list(const struct memprof_raw *raw,
                                      const struct memprof_raw_origins *origins,
                                      const struct memprof_profile *profile,
                                      const struct name_pool *names, struct buffer *out);
