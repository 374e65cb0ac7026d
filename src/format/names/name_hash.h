// The hash by which LLVM identifies a name, which it calls a GUID or a name reference: the first 8
// bytes of the name's MD5, little-endian.
#pragma once

#include "base/str.h"

uint64_t name_hash(struct str text);

// Sets `hashes[i]` to name_hash(texts[i]). For dozens of names or more, it is several times faster.
void name_hash_many(const struct str *texts, size_t len, uint64_t *hashes);

// The same without AVX2, which name_hash_many() uses if the processor has it.
void name_hash_many_portable(const struct str *texts, size_t len, uint64_t *hashes);
