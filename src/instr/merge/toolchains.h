// What the inputs of a merge show about the compilers that made them, and so about the indexed
// version that can serve them all. The result does not depend on the order of adding.
#pragma once

#include "format/input_ref.h"
#include "instr/needs.h"
#include "instr/releases.h"

// Which bit of an MC/DC bitmap stands for which test vector. llvm-cov goes by the profile's version
// alone, and one layout cannot be turned into the other without the program's coverage mapping.
enum bitmap_layout {
	BITMAPS_BY_MASK,  // LLVM 18: the mask of the conditions that were true
	BITMAPS_BY_PATH,  // later: the number of the path through the decision
	BITMAPS_UNSTATED, // text does not tell
	BITMAP_LAYOUT_COUNT,
};

// The input with the highest value of some measure; among equals, the earliest.
struct leading_input {
	uint32_t value;
	struct input_ref input;
};

// All zeros is an empty one.
struct instr_toolchains {
	// The input from the oldest toolchain. Text is none.
	struct input_ref oldest;
	struct releases oldest_makers;
	// The highest version that an input's toolchain is sure to read. Text may need any.
	uint32_t highest_version;
	struct input_ref bitmaps[BITMAP_LAYOUT_COUNT];

	// The lowest version in which clang matches the front-end hashes of an input, where its
	// header proves that.
	struct leading_input proven_hashes;
	// Raw version 10, indexed version 13 and text may come from clang 22 or an older one. Of
	// those that have only short digests, these have the most.
	struct leading_input short_in_binary, short_in_text;
	// A bit for each program, by its fingerprint, that has a long digest in raw version 10,
	// indexed version 12 or text.
	uint64_t older_programs;
};

void instr_toolchains_add(struct instr_toolchains *toolchains, const struct instr_origin *origin,
                          const struct instr_needs *needs, struct input_ref input);

// The input whose front-end hashes need the highest version, and that version. `suspect` is an
// input that may need INDEXED_SHORT_HASHES, though it may as well be an older clang's by chance.
struct hash_needs {
	struct leading_input required;
	struct input_ref suspect;
};

struct hash_needs instr_toolchains_hash_needs(const struct instr_toolchains *toolchains);
