// The numbers in binary sample profiles.
#pragma once

#include <stdint.h>

// Stored as LEB, with one of the next three as its low byte.
#define SAMPLE_MAGIC UINT64_C(0x5350524f46343200)

enum {
	SAMPLE_MAGIC_COMPACT = 0x02,
	SAMPLE_MAGIC_EXTBINARY = 0x04,
	SAMPLE_MAGIC_BINARY = 0xff,
	SAMPLE_VERSION = 103,
	// LLVM 23 gives extbinary files this number on request. Nothing else in them differs.
	SAMPLE_NEWEST_EXTBINARY_VERSION = 104,
};

enum sample_section_type {
	SECTION_INVALID = 0,
	SECTION_SUMMARY = 1,
	SECTION_NAMES = 2,
	SECTION_SYMBOLS = 3,
	SECTION_OFFSETS = 4,
	SECTION_METADATA = 5,
	SECTION_CONTEXTS = 6,
	SECTION_FUNCTIONS = 32,
};

// The flags of any section, then those of each type.
#define SECTION_COMPRESSED UINT64_C(1)
#define SECTION_FLAT UINT64_C(2)

#define SUMMARY_PARTIAL (UINT64_C(1) << 32)
#define SUMMARY_CONTEXTS (UINT64_C(2) << 32)
#define SUMMARY_FS_DISCRIMINATORS (UINT64_C(4) << 32)
#define SUMMARY_PREINLINED (UINT64_C(16) << 32)
#define SUMMARY_VTABLES (UINT64_C(32) << 32)

#define NAMES_MD5 (UINT64_C(1) << 32)
#define NAMES_FIXED_MD5 (UINT64_C(2) << 32)
#define NAMES_UNIQUE_SUFFIXES (UINT64_C(4) << 32)
#define NAMES_INDEXED (UINT64_C(8) << 32)

#define SYMBOLS_MD5 (UINT64_C(1) << 32)

#define OFFSETS_ORDERED (UINT64_C(1) << 32)
#define OFFSETS_INDEXED (UINT64_C(2) << 32)

#define METADATA_CHECKSUMS (UINT64_C(1) << 32)
#define METADATA_ATTRIBUTES (UINT64_C(2) << 32)
