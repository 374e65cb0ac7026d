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

// Advances `header` to the next section, and returns false after the last. Start with all zeros.
bool binary_next_section(const struct binary *binary, struct section_header *header);

struct binary_symbol {
	const char *name;
	const char *file; // the source file that the table gives for a local symbol, or ""
	uint64_t address, size;
	size_t section;          // 0 in a linked file, where the address is enough
	bool is_global, is_weak; // a weak symbol is global too
};

// Symbols are sorted by section and address. Of those at one address, the largest come first, and
// then global ones precede local ones.
struct binary_symbols {
	struct binary_symbol *items;
	size_t len, capacity;
};

// Reads the symbols that .symtab defines, or .dynsym in a stripped file. `variables` may be NULL.
struct pgokit_error *binary_read_symbols(struct binary *binary, struct binary_symbols *functions,
                                         struct binary_symbols *variables);

// Returns the symbol that covers `address`, or NULL. Only the nearest start at or before `address`
// is considered. If several symbols start there, the first in sorted order is used.
const struct binary_symbol *binary_find_symbol(const struct binary_symbols *symbols, size_t section,
                                               uint64_t address);

struct binary_relocation {
	uint64_t offset;
	uint64_t value; // the symbol's value, plus the addend unless that is stored at `offset`
};

struct binary_relocations {
	struct binary_relocation *items;
	size_t len, capacity;
};

// Appends the relocations of a SHT_REL or SHT_RELA section, except those against undefined symbols,
// and sorts `out` by offset.
struct pgokit_error *binary_read_relocations(struct binary *binary,
                                             const struct section_header *header,
                                             struct binary_relocations *out);

const struct binary_relocation *binary_find_relocation(const struct binary_relocations *relocations,
                                                       uint64_t offset);
