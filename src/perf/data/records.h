// Parses the perf records that profiles need, whether the kernel or the perf tool wrote them.
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "base/table.h"

// The record types that the perf tool adds to the kernel's.
enum {
	RECORD_EVENT = 64, // PERF_RECORD_HEADER_ATTR
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_ROUND = 68,    // PERF_RECORD_FINISHED_ROUND: all ring buffers were drained
	RECORD_AUX_INFO = 70, // The recording has a processor's trace.
	RECORD_AUX_TRACE = 71,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_2 = 83,
};

enum {
	RECORD_HEADER_SIZE = 8,
	BRANCH_SIZE = 24, // the size of a perf_branch_entry: from, to and flags
	MAX_BUILD_ID = 20,
	READ_LOST = 1 << 4, // PERF_FORMAT_LOST, which older headers lack
};

#define PERF_DATA_MAGIC UINT64_C(0x32454c4946524550) // "PERFILE2"

enum event_use {
	EVENT_UNUSED,
	EVENT_HITS,   // its samples say where time goes
	EVENT_TRACES, // its samples hold the last branches taken
};

// All zeros is an empty list.
struct event_list {
	VECTOR(struct perf_event_attr) attributes;
	VECTOR(enum event_use) uses;      // what each could be used for
	size_t leaders[EVENT_TRACES + 1]; // for each use, 1 + the index of the event chosen, or 0
	struct table by_id;
};

struct record {
	uint32_t type;
	uint16_t misc;
	uint32_t pid;
	uint64_t time; // 0 if the recording has none
	union {
		struct {
			enum event_use use;
			uint64_t address;
			struct str branches; // newest first
			// A weighted look-ahead trace starts at `address`. Any other branch stack
			// ends there, and has a weight of 1.
			bool looks_ahead;
			uint64_t weight;
		} sample;
		struct {
			uint64_t start, size, file_offset;
			uint64_t inode; // a hash that tells files apart, or 0
			struct str path, build_id;
			bool is_code;
		} file; // for an mmap record or a build ID record
		uint32_t parent;
		uint64_t lost;
	};
};

// `attribute` is a perf_event_attr of any ABI version. `ids` is the array of 64-bit IDs by which
// records refer to the event.
struct pgokit_error *event_list_add(struct event_list *events, struct str attribute,
                                    struct str ids);
void event_list_free(struct event_list *events);

// `in` spans one record. For a record type that profiles do not need, only the header is read.
struct pgokit_error *record_parse(struct event_list *events, struct cursor in, struct record *out);

// Parses an entry of the build ID table that follows the data. Such an entry's header has no type.
struct pgokit_error *record_parse_build_id(struct cursor in, struct record *out);
