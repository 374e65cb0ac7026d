// The executable or shared library that is profiled, with all that describes its code.
#pragma once

#include "binary/block_map.h"
#include "binary/contents.h"
#include "binary/symbolizer.h"
#include "perf/pseudo_probes.h"

struct loaded_section {
	uint64_t address;
	struct str bytes;
};

// All zeros is a closed program.
struct program {
	struct binary *binary;
	struct binary *debug_file; // NULL unless it is a separate file
	struct binary_symbols functions, variables;
	VECTOR(struct loaded_section) sections; // by address
	struct binary_relocations relocations;  // for the dynamic linker
	struct block_map map; // by address; only where instructions are not decoded

	// program_read_sources() fills in one of these.
	struct pseudo_probes probes;
	struct symbolizer *symbolizer;
};

// `debug_path` may be NULL, to search for the debug file of a stripped program.
struct pgokit_error *program_open(struct program *program, const char *path,
                                  const char *debug_path);

// Reads what ties code to source: pseudo-probes, or else DWARF. Fails, saying how to build, if
// there is neither.
struct pgokit_error *program_read_sources(struct program *program, const struct warnings *warnings);

// Whether pgokit decodes the instructions of this architecture.
bool program_is_decoded(const struct program *program);

// The flags that both the sampled and the optimised build need.
const char *program_compiler_flags(bool is_decoded);

// From the address to the end of its section; empty if the file holds nothing there.
struct str program_bytes_at(const struct program *program, uint64_t address);

// The 64-bit pointer stored there once the program is loaded, or 0 if it is not known.
uint64_t program_pointer_at(const struct program *program, uint64_t address);

// NULL unless a function starts exactly there.
const struct binary_symbol *program_function_at(const struct program *program, uint64_t address);

void program_free(struct program *program);
