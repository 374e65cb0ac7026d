// An ELF executable, shared library or separate debug file. Use each from one thread at a time.
#pragma once

#include <time.h>

#include "base/error.h"
#include "base/str.h"

// A part of the file that is loaded into memory.
struct binary_segment {
	uint64_t address, memory_size;
	uint64_t file_offset, file_size;
	bool is_executable;
};

struct binary_section {
	bool exists;
	uint64_t address, size;
	size_t index;
};

struct binary {
	char *path;
	struct str build_id; // empty if there is none
	uint64_t entry;      // the address at which a program starts
	uint16_t machine;    // EM_X86_64 and so on
	uint8_t pointer_size;
	bool big_endian;
	bool is_object;  // not linked yet, so addresses count from the start of a section
	bool is_program; // It is an executable, so it stays loaded for as long as its process runs
	                 // it.
	struct {
		struct binary_segment *items;
		size_t len;
	} segments;

	// These fields are private to src/binary.
	int fd;
	uint64_t size;
	struct timespec modified;
	bool is_in_memory;
	struct Elf *elf;
	struct Dwarf *dwarf;
};

// In a build without ELF support this fails, and says what is needed.
struct pgokit_error *binary_open(const char *path, struct binary **out);

// Like binary_open(), but also accepts a relocatable object file.
struct pgokit_error *binary_open_object(const char *path, struct binary **out);

// Returns the first section with that name. If there is none, `exists` is false.
struct binary_section binary_find_section(const struct binary *binary, const char *name);

// Reads a section, and decompresses it if necessary. The bytes stay valid until binary_close().
struct pgokit_error *binary_read_section(struct binary *binary, struct binary_section section,
                                         struct str *out);

// Whether the file was written to after it was opened. Deleting or replacing it does not count,
// because that leaves an open file as it was.
bool binary_has_changed(const struct binary *binary);

// Reads the whole file, unless it is larger than `limit`, so that overwriting it does no harm.
// Returns the number of bytes read. Nothing that was read from the binary before may still be in
// use.
uint64_t binary_keep_in_memory(struct binary *binary, uint64_t limit);

// Whether all of the file can still be read as it was when it was opened.
bool binary_is_intact(const struct binary *binary);

// Closes the binary, and sets `*binary` to NULL. It may already be NULL.
void binary_close(struct binary **binary);
