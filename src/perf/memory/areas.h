// What a running process has mapped, from /proc/PID/maps.
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct area {
	uint64_t start, end, file_offset;
	struct str path; // empty for plain anonymous memory
	bool is_code;
};

// All zeros is empty.
struct areas {
	struct area *items; // sorted by address
	size_t len, capacity;
	struct arena arena;
};

struct pgokit_error *areas_read(uint32_t pid, struct areas *areas);
void areas_free(struct areas *areas);
