// The magic numbers, section types and section flags of the binary sample profile formats.
#pragma once

#include <stdint.h>

// The magic number is stored as ULEB128. Its low byte is one of the three format codes below.
#define SAMPLE_MAGIC UINT64_C(0x5350524f46343200)

enum {
	SAMPLE_MAGIC_COMPACT = 0x02,
	SAMPLE_MAGIC_EXTBINARY = 0x04,
	SAMPLE_MAGIC_BINARY = 0xff,
	SAMPLE_VERSION = 103,
	// LLVM 23 writes this version in extbinary files on request. The layout does not change.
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

// The SECTION_ flags apply to any section. The other flags each apply to one type of section.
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
