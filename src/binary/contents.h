// The sections, symbols and relocations of an ELF file. Names last as long as the binary.
#pragma once

#include "base/memory.h"
#include "binary/binary.h"

struct section_header {
	struct binary_section section;
	const char *name;
	uint32_t type, link, info;
	bool is_loaded, is_code;
};

// Steps to the next section, starting from all zeros. False after the last.
bool binary_next_section(const struct binary *binary, struct section_header *header);

struct binary_symbol {
	const char *name;
	uint64_t address, size;
	size_t section; // 0 in a linked file, where the address is enough
	bool is_global;
};

// By section and address. Of several names for one place, the global ones come first.
struct binary_symbols {
	struct binary_symbol *items;
	size_t len, capacity;
};

// What .symtab defines, or .dynsym in a stripped file. `variables` may be NULL.
struct pgokit_error *binary_read_symbols(struct binary *binary, struct binary_symbols *functions,
                                         struct binary_symbols *variables);

// The first of the last symbols that start at or before the place, if it reaches there; or NULL.
const struct binary_symbol *binary_find_symbol(const struct binary_symbols *symbols, size_t section,
                                               uint64_t address);

struct binary_relocation {
	uint64_t offset;
	uint64_t value; // the symbol's, plus the addend unless that is stored at `offset`
};

struct binary_relocations {
	struct binary_relocation *items;
	size_t len, capacity;
};

// Adds what a SHT_REL or SHT_RELA section holds, except references to other files, and sorts.
struct pgokit_error *binary_read_relocations(struct binary *binary,
                                             const struct section_header *header,
                                             struct binary_relocations *out);

const struct binary_relocation *binary_find_relocation(const struct binary_relocations *relocations,
                                                       uint64_t offset);
