#include "instr/needs.h"

#include "base/numbers.h"

// Guesses whether a front-end hash is an MD5 digest. For a small function, clang instead packs the
// kinds of its statements into the hash as 6-bit codes from 1 to about 30, so any other code
// indicates a digest.
static bool is_digest(uint64_t hash)
{
	if (hash < UINT64_C(1) << 40) // a digest is very unlikely to be this small
		return false;
	for (; hash; hash >>= 6)
		if ((hash & 63) == 0 || (hash & 63) > 32)
			return true;
	return false;
}

// Recognises Rust's v0 mangling, which rustc uses when it instruments for coverage.
static bool is_rust_symbol(const struct name *name)
{
	return name->text[0] == '_' && name->text[1] == 'R';
}

void instr_needs_add(struct instr_needs *needs, uint64_t flags, const struct name *name,
                     uint64_t hash, const struct instr_shape *shape)
{
	needs->has_bitmaps |= shape->bitmap_bytes > 0;
	if (flags & INSTR_IR)
		return;
	needs->fingerprint += hash;
	needs->has_long_digest |= hash >> 60 != 0;
	if (needs->short_digests < INSTR_MAX_COUNTED_DIGESTS && !(hash >> 60) && is_digest(hash))
		++*(is_rust_symbol(name) ? &needs->short_rust_digests : &needs->short_digests);
}

void instr_needs_combine(struct instr_needs *into, const struct instr_needs *from)
{
	into->short_digests = (uint32_t)min_u64(into->short_digests + from->short_digests,
	                                        INSTR_MAX_COUNTED_DIGESTS);
	into->short_rust_digests += from->short_rust_digests;
	into->has_long_digest |= from->has_long_digest;
	into->has_bitmaps |= from->has_bitmaps;
	into->fingerprint += from->fingerprint;
}

struct instr_needs instr_profile_needs(const struct instr_profile *profile)
{
	struct instr_needs needs = { 0 };

	FOR_EACH(record, &profile->records)
		instr_needs_add(&needs, profile->origin.flags, record->name, record->hash,
		                &record->shape);
	return needs;
}
