// The executable or shared library that is profiled, with its symbols, code and debug information.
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
	VECTOR(struct loaded_section) sections; // sorted by address
	struct binary_relocations relocations;  // the dynamic relocations
	struct block_map map; // sorted by address; read only if instructions are not decoded

	// program_read_sources() fills in one of these.
	struct pseudo_probes probes;
	struct symbolizer *symbolizer;
};

// If `debug_path` is NULL and the program has no debug information, its debug file is searched for.
struct pgokit_error *program_open(struct program *program, const char *path,
                                  const char *debug_path);

// Does the rest of program_open() for a program whose `binary`, and perhaps `debug_file`, is open.
struct pgokit_error *program_read_code(struct program *program, const char *debug_path);

// Whether it was built with flow-sensitive discriminators (FS-AFDO).
bool program_has_flow_discriminators(const struct program *program);

// Reads the mapping from machine code to source: pseudo-probes, or else DWARF. If the program has
// neither, the error says how to build it.
struct pgokit_error *program_read_sources(struct program *program, const struct warnings *warnings);

// Whether pgokit decodes the instructions of this architecture.
bool program_is_decoded(const struct program *program);

// Returns the flags of clang that both the sampled build and the optimised build need.
const char *clang_sampling_flags(bool is_decoded);

// Returns such flags, as advice, for the compiler that built the program.
const char *program_compiler_flags(const struct program *program);

// Returns the bytes from the address to the end of its section. The result is empty if the file has
// no contents at that address.
struct str program_bytes_at(const struct program *program, uint64_t address);

// Returns the 64-bit pointer at the address, after dynamic relocation, or 0 if it is unknown.
uint64_t program_pointer_at(const struct program *program, uint64_t address);

// Returns the function that starts exactly at the address, or NULL.
const struct binary_symbol *program_function_at(const struct program *program, uint64_t address);

void program_free(struct program *program);
