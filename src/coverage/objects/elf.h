// The parts of an ELF file that source coverage needs. This reader does without elfutils, so that
// it can be in the static executable.
#pragma once

#include "base/arena.h"
#include "base/io/input.h"
#include "base/memory.h"

enum coverage_section {
	SECTION_FILE_LISTS,
	SECTION_RECORDS,
	SECTION_NAMES,
};

struct elf_section {
	enum coverage_section kind;
	uint64_t offset, size; // in the input
};

// All zeros is a closed one.
struct elf_object {
	struct input *input;  // borrowed
	const char *name;     // for messages: the path, or "ARCHIVE(MEMBER)"
	uint64_t start, size; // in the input
	bool big_endian, is_64_bit;
	uint16_t type, machine;
	VECTOR(struct elf_section) sections; // An unlinked object has one for each record.
	bool has_file_lists, has_records, has_names;
	bool is_correlated; // It was built with -profile-correlate=binary.
	struct buffer build_id;
};

bool elf_has_magic(struct str head);

// Reads the section table. Set the first four members before.
struct pgokit_error *elf_open(struct elf_object *object);

// Reads a section into the arena.
struct pgokit_error *elf_copy_section(const struct elf_object *object,
                                      const struct elf_section *section, struct arena *arena,
                                      struct cursor *out);

// Fails unless the object is for the architecture that -arch calls `name`.
struct pgokit_error *elf_check_architecture(const struct elf_object *object, const char *name);

void elf_free(struct elf_object *object);
