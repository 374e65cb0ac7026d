// The header of one dump in a raw file. It describes every raw version in the same terms: where
// each section is, and where each field of a function record is.
#pragma once

#include "base/cursor.h"
#include "base/io/input.h"
#include "instr/model.h"

#define RAW_MAGIC_64 UINT64_C(0xff6c70726f667281)
#define RAW_MAGIC_32 UINT64_C(0xff6c70726f665281)

enum {
	RAW_MAX_RECORD_SIZE = 72
};

// In file order.
enum raw_section {
	RAW_BINARY_IDS,
	RAW_RECORDS,
	RAW_COUNTERS,
	RAW_BITMAP,
	RAW_UNIFORM_COUNTERS,
	RAW_NAMES,
	RAW_VTABLES,
	RAW_VTABLE_NAMES,
	RAW_SECTION_COUNT,
};

// The byte offsets of the fields of a function record (LLVM's __llvm_profile_data). A field that
// the version lacks has the offset 0. That is unambiguous, because offset 0 always holds the name
// hash (in version 1, the size of the name).
struct raw_record_fields {
	uint8_t size;
	uint8_t counters, bitmap, function, values, name; // pointers
	uint8_t counter_count, site_counts, bitmap_size;
};

struct raw_header {
	uint32_t version;
	uint64_t flags;
	bool big_endian;
	uint8_t pointer_size, value_kinds;
	struct raw_record_fields fields;
	uint64_t record_count;
	// Subtracting a delta from a record's pointer leads to an offset in that section; see
	// raw_record_offset() in record.h.
	uint64_t counters_delta, bitmap_delta, names_delta;
	uint64_t offsets[RAW_SECTION_COUNT]; // in the file, and possibly past its end
	uint64_t sizes[RAW_SECTION_COUNT];
	uint64_t values_offset;
};

bool raw_has_magic(struct str bytes);

struct pgokit_error *raw_header_read(struct input *file, uint64_t offset, struct raw_header *out);

// Fails unless the sections up to and including `last` are complete. The error names the first one
// that is truncated.
struct pgokit_error *raw_header_check_sections(const struct raw_header *header,
                                               const struct input *file, enum raw_section last);

// Returns how many bytes of a section the file contains, which is less than its size if the file is
// truncated.
size_t raw_section_present(const struct raw_header *header, const struct input *file,
                           enum raw_section section);

// A cursor over `bytes`, which are the section or the start of it.
struct cursor raw_section_cursor(const struct raw_header *header, const char *path,
                                 enum raw_section section, struct str bytes);

static inline uint64_t raw_load_pointer(const struct raw_header *header, const void *bytes)
{
	return header->pointer_size == 8 ? load_u64(bytes, header->big_endian)
	                                 : load_u32(bytes, header->big_endian);
}

static inline size_t raw_counter_size(const struct raw_header *header)
{
	return header->flags & INSTR_BYTE_COVERAGE ? 1 : 8;
}

static inline size_t raw_vtable_size(const struct raw_header *header)
{
	return header->pointer_size == 8 ? 24 : 16;
}
