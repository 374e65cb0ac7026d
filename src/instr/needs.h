// The properties of an input's records that constrain the indexed version of the output.
#pragma once

#include "instr/model.h"

enum {
	// Counting stops here, because more digests would change no decision and recognising one
	// takes time.
	INSTR_MAX_COUNTED_DIGESTS = 16
};

// All zeros describes no records.
//
// Clang's front-end hash of a function is an MD5 digest if the function has more than ten branching
// statements. From LLVM 22, the top four bits of a digest are cleared. We call a digest "short" if
// those bits are clear, and "long" otherwise. An older clang produces a short digest by chance,
// once in 16 times.
struct instr_needs {
	uint32_t short_digests;
	uint32_t short_rust_digests; // rustc hashes in its own way, whatever the version
	bool has_long_digest;
	bool has_bitmaps;
	uint64_t fingerprint; // the sum of the hashes, which tells programs apart
};

static inline bool instr_needs_has_digests(const struct instr_needs *needs)
{
	return needs->has_long_digest || needs->short_digests || needs->short_rust_digests;
}

// Call this for each record. `flags` are those of its file.
void instr_needs_add(struct instr_needs *needs, uint64_t flags, const struct name *name,
                     uint64_t hash, const struct instr_shape *shape);

// Adds the needs of some more records of the same file.
void instr_needs_combine(struct instr_needs *into, const struct instr_needs *from);

struct instr_needs instr_profile_needs(const struct instr_profile *profile);
