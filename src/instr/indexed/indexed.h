// The indexed format (.profdata), which compilers and llvm-cov read.
#pragma once

#include "base/io/input.h"
#include "base/threads/spare_threads.h"
#include "instr/model.h"
#include "instr/versions.h"
#include "memprof/indexed/indexed.h"

#define INDEXED_MAGIC UINT64_C(0x8169666f72706cff)

// The sections whose offsets the header holds, in the order of the header.
enum indexed_section {
	INDEXED_SECTION_TABLE,
	INDEXED_SECTION_MEMPROF,
	INDEXED_SECTION_BINARY_IDS,
	INDEXED_SECTION_TRACES,
	INDEXED_SECTION_VTABLE_NAMES,
	INDEXED_SECTION_COUNT,
};

// How many of those offsets a version has.
static inline unsigned indexed_section_count(uint32_t version)
{
	return 1U + (version >= INDEXED_MEMPROF) + (version >= INDEXED_BINARY_IDS) +
	       (version >= INDEXED_TRACES) + (version >= INDEXED_VTABLES);
}

// `spare` may be NULL.
struct pgokit_error *indexed_read(struct input *file, struct spare_threads *spare,
                                  struct instr_profile *out);

// Reads the MemProf section of a file that indexed_read() has accepted, if it has one.
struct pgokit_error *indexed_read_memprof(struct input *file, const struct instr_origin *origin,
                                          struct memprof_indexed_header *header,
                                          struct memprof_profile *out);

struct indexed_options {
	uint32_t version; // 2 or later
	unsigned threads; // 0 means 1
	bool compress_names;
	const struct memprof_profile *memprof; // written unless memprof_layout.version is 0
	struct memprof_layout memprof_layout;
};

// The records must be sorted by name, and must contain only data that the version can represent.
// instr_fit_target() removes the rest. `out` must be empty, and may belong to a stream.
struct pgokit_error *indexed_write(const struct instr_profile *profile,
                                   const struct indexed_options *options,
                                   const struct warnings *warnings, struct buffer *out);
