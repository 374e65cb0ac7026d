// Evidence about which compilers produced the inputs of a merge, from which target_version.c
// chooses an indexed version that suits them all. The result does not depend on the order in which
// inputs are added. See instr/needs.h for short and long digests.
#pragma once

#include "format/input_ref.h"
#include "instr/needs.h"
#include "instr/releases.h"

// How an MC/DC bitmap maps test vectors to bits. llvm-cov infers the layout from the profile's
// version alone, and converting between layouts would need the program's coverage mapping.
enum bitmap_layout {
	BITMAPS_BY_MASK,  // LLVM 18: the mask of the conditions that were true
	BITMAPS_BY_PATH,  // later: the number of the path through the decision
	BITMAPS_UNSTATED, // the text format does not record the layout
	BITMAP_LAYOUT_COUNT,
};

// The input with the highest value of some measure; among equals, the earliest.
struct leading_input {
	uint32_t value;
	struct input_ref input;
};

// All zeros describes a merge with no inputs.
struct instr_toolchains {
	// The input from the oldest toolchain, and the releases that may have written it. Text
	// inputs are ignored, because they state no version.
	struct input_ref oldest;
	struct releases oldest_makers;
	bool oldest_is_raw; // If not, a merge may have given it that format.
	// The highest indexed version that some input's toolchain is sure to read. A text input
	// counts as the newest version, since it may hold any data.
	uint32_t highest_version;
	struct input_ref bitmaps[BITMAP_LAYOUT_COUNT];

	// The minimum version in which clang matches an input's front-end hashes, counting only
	// what the inputs' headers prove. This is the highest such minimum, and its input.
	struct leading_input proven_hashes;
	// Raw version 10, indexed version 13 and text may come from clang 22 or from an older
	// clang. Among such inputs that have only short digests, these are the binary input and the
	// text input with the most.
	struct leading_input short_in_binary, short_in_text;
	// A set of the programs that point to a clang older than 22, with one bit for each, chosen
	// by hashing its fingerprint. They have a long digest in raw version 10 or in text, or any
	// digest in indexed version 12. The number of set bits estimates how many there are.
	uint64_t older_programs;
};

void instr_toolchains_add(struct instr_toolchains *toolchains, const struct instr_origin *origin,
                          const struct instr_needs *needs, struct input_ref input);

// `required` is the highest version that any input's front-end hashes need, and that input.
// `suspect` is an input that may need INDEXED_SHORT_HASHES, although an older clang could have
// produced its short digests by chance.
struct hash_needs {
	struct leading_input required;
	struct input_ref suspect;
};

struct hash_needs instr_toolchains_hash_needs(const struct instr_toolchains *toolchains);
