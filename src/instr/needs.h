// What the records of one input demand of the version in which they are written.
#pragma once

#include "instr/model.h"

enum {
	// More would change no decision, and telling a digest takes time.
	INSTR_MAX_COUNTED_DIGESTS = 16
};

// All zeros describes no records.
//
// Clang's front-end hash of a function is a digest once the function has more than ten branching
// statements. From LLVM 22 a digest has its top four bits clear, and we call that a short one. An
// older clang makes a short one by chance, once in 16 times.
struct instr_needs {
	uint32_t short_digests;
	uint32_t short_rust_digests; // rustc hashes in its own way, whatever the version
	bool has_long_digest;
	bool has_bitmaps;
	uint64_t fingerprint; // tells programs apart
};

static inline bool instr_needs_has_digests(const struct instr_needs *needs)
{
	return needs->has_long_digest || needs->short_digests || needs->short_rust_digests;
}

// Call this for each record. `flags` are those of its file.
void instr_needs_add(struct instr_needs *needs, uint64_t flags, const struct name *name,
                     uint64_t hash, const struct instr_shape *shape);

struct instr_needs instr_profile_needs(const struct instr_profile *profile);
