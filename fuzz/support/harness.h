// What the fuzz targets share. A target aborts when a property does not hold.
#pragma once

#include "profile/merge_output.h"

// Each target defines this; libFuzzer or replay.c calls it.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// What a target returns to keep an input that is meant for another out of its corpus.
#define NOT_MINE (-1)

// Formats every warning, and drops it.
extern const struct warnings ignored_warnings;

// Frees the error. No input that a fuzzer makes is large enough to justify running out of memory.
bool succeeded(struct pgokit_error *err);

void must_succeed(struct pgokit_error *err, const char *action);
void must_hold(bool holds, const char *property);
void must_equal(const struct buffer *expected, const struct buffer *found, const char *property);

// Puts the bytes in a file that lasts until the next call, and returns its path.
const char *as_file(struct str bytes);

// The same for a target that needs several files at once. as_file() uses number 0.
const char *as_numbered_file(unsigned number, struct str bytes);

// Opens a profile of any kind in memory, and finds its format.
struct pgokit_error *open_profile(struct str bytes, struct loaded_profile *out);

struct conversion {
	bool salvage;
	struct output_options output;
	struct instr_output_options instr;
	struct sample_output_options samples;
};

// Does what `pgokit merge` would with one input. False if that fails.
bool convert(struct str bytes, const struct conversion *how, struct buffer *out);

// Whatever pgokit writes, it must read.
void check_readable(const struct buffer *written);

// A conversion that gives no warning must not change the profile's text.
void check_lossless(struct str bytes, const struct conversion *how);

// The result of a conversion that gives no warning must convert to itself.
void check_round_trip(struct str bytes, const struct conversion *how);

// Looks functions up in a profile that may be damaged.
void try_lookups(struct str bytes);

// In what a conversion writes, a look-up must find each function as reading it whole does.
void check_lookups(struct str bytes, const struct conversion *how);

// A weight of 2 must count as two copies of a file.
void check_weights(struct str bytes, const struct conversion *how);
