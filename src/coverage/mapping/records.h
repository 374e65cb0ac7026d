// The function records of one object's coverage mapping, before their regions are decoded. These
// are versions 4 to 7 of the format, which LLVM 11 and later write.
#pragma once

#include "base/arena.h"
#include "base/index_table.h"
#include "coverage/objects/elf.h"

// The source files of one translation unit.
struct file_list {
	uint64_t key; // the MD5 of its encoding, by which records refer to it
	struct str *items;
	size_t len;
	bool has_directory; // The first item is the compilation directory.
};

struct mapping_record {
	uint64_t name_hash, hash;
	const struct file_list *files;
	struct str bytes;   // the encoded mapping
	uint64_t offset;    // of those in the object
	const char *object; // the object's name
};

// All zeros is an empty one.
struct mapping_records {
	VECTOR(struct mapping_record) list;
	struct arena arena;
	bool tries_newer_versions; // They are read as the newest known one, and not refused.
	// These are of the object that is being read.
	struct table file_lists;
	struct index_table by_name;
};

// Appends the records of an object, in its order. The first record of a name wins, but a real one
// takes the place of a dummy. Any other record with a zero hash may be a placeholder too (see
// mapping_is_placeholder()), so a later record with a hash is kept beside it.
struct pgokit_error *mapping_records_read(const struct elf_object *object,
                                          struct mapping_records *out);

// Returns a cursor over the encoded mapping, whose errors give the place in the object.
struct cursor mapping_record_cursor(const struct mapping_record *record);

// Empties it, and keeps its memory.
void mapping_records_reset(struct mapping_records *records);
void mapping_records_free(struct mapping_records *records);
