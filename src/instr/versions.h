// The versions of the indexed format.
#pragma once

// The first version that has each feature.
enum {
	INDEXED_RECORD_LISTS = 2,
	INDEXED_VALUES = 3,
	INDEXED_SUMMARY = 4,
	INDEXED_CONTEXT_SENSITIVE = 5,
	INDEXED_COUNTER_MODES = 7, // the flags for entry counters and byte coverage
	INDEXED_STABLE_HASHES = 7, // front-end hashes stay the same from here to 12
	INDEXED_MEMPROF = 8,
	INDEXED_BINARY_IDS = 9,
	INDEXED_PSEUDO_COUNTS = 9,
	INDEXED_TRACES = 10,
	INDEXED_BITMAPS = 11,
	INDEXED_VTABLES = 12,
	INDEXED_LOOP_ENTRIES = 12,
	INDEXED_PATH_BITMAPS = 12, // see `enum bitmap_layout`
	INDEXED_SHORT_HASHES = 13, // front-end hashes have their top four bits clear
	INDEXED_PACKED_BITMAPS = 14,
	INDEXED_NEWEST = 14,
};
