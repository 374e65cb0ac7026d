// The MemProf section of an indexed profile. Its offsets count from the start of the file.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "memprof/model.h"

enum {
	MEMPROF_OLDEST_WRITTEN_VERSION = 2,
	MEMPROF_NEWEST_VERSION = 4, // adds a summary, callees and data accesses
	MEMPROF_FRAME_SIZE = 17,
};

struct memprof_indexed_header {
	uint32_t version;
	struct memprof_summary summary; // from version 4
};

// `file` spans from the section to the end of the file. The data is added to `out`, which must be
// discarded after a failure.
struct pgokit_error *memprof_indexed_read(const struct cursor *file,
                                          struct memprof_indexed_header *header,
                                          struct memprof_profile *out);

struct memprof_layout {
	uint32_t version;
	uint32_t schema;
};

struct memprof_request {
	uint32_t version; // 0 to choose one
	unsigned release; // of the LLVM that will read the file; 0 for any
	bool full_schema;
};

// Chooses a version and a schema that hold the profile, as far as `request` allows, and warns about
// any data that they cannot hold. The version is 0 if there is no section to write.
struct pgokit_error *memprof_choose_layout(const struct memprof_profile *profile,
                                           const struct memprof_request *request,
                                           const struct warnings *warnings,
                                           struct memprof_layout *out);

// Appends the section to `out`, which holds the file so far.
void memprof_indexed_write(const struct memprof_profile *profile, struct memprof_layout layout,
                           struct buffer *out);

// Returns the first LLVM release that reads `version`, which must be one that pgokit writes.
unsigned memprof_first_reader(uint32_t version);
