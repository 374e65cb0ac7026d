// Turning a merged profile into the bytes of a file.
#pragma once

#include "profile/merge.h"
#include "sample/transform/reshape.h"

enum output_format {
	OUTPUT_DEFAULT, // indexed, or extbinary for samples
	OUTPUT_BINARY,  // indexed, or plain binary for samples
	OUTPUT_TEXT,
};

// In all the option structs below, zero selects the default.
struct output_options {
	enum output_format format;
	unsigned release;        // of the LLVM that will read the file
	const char *keep, *drop; // regular expressions that select functions
};

struct instr_output_options {
	bool sparse, keep_vtable_names, plain_names, previous_version;
	uint32_t memprof_version;
	bool memprof_full_schema, memprof_random_hotness;
	uint32_t memprof_seed;
};

enum sample_layout {
	SAMPLE_LAYOUT_UNCHANGED,
	SAMPLE_LAYOUT_NESTED,
	SAMPLE_LAYOUT_FLAT,
};

struct sample_output_options {
	struct sample_write_options write; // its format and release are ignored
	bool is_partial, drop_symbols;
	const char *symbols_path;
	struct sample_cold_options cold;
	uint32_t cold_cutoff; // per million; unless 0, it sets the threshold of `cold`
	enum sample_layout layout;
	bool copy_into_base; // when nesting
	uint64_t size_limit;
};

// Both functions modify `merged`: they apply the options to it in place, and then write it.
struct pgokit_error *merged_write_instr(struct merged_profile *merged,
                                        const struct output_options *output,
                                        const struct instr_output_options *options,
                                        const struct warnings *warnings, struct buffer *out);
struct pgokit_error *merged_write_samples(struct merged_profile *merged,
                                          const struct output_options *output,
                                          const struct sample_output_options *options,
                                          const struct warnings *warnings, struct buffer *out);
