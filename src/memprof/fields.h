// What is measured about the allocations made in one context. LLVM calls it a MemInfoBlock.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The fields, in the order of a raw file. An indexed file numbers them from 1 instead of from 0.
enum memprof_field {
	MEMPROF_ALLOC_COUNT,
	MEMPROF_TOTAL_ACCESS_COUNT,
	MEMPROF_MIN_ACCESS_COUNT,
	MEMPROF_MAX_ACCESS_COUNT,
	MEMPROF_TOTAL_SIZE,
	MEMPROF_MIN_SIZE,
	MEMPROF_MAX_SIZE,
	MEMPROF_ALLOC_TIMESTAMP,
	MEMPROF_DEALLOC_TIMESTAMP,
	MEMPROF_TOTAL_LIFETIME,
	MEMPROF_MIN_LIFETIME,
	MEMPROF_MAX_LIFETIME,
	MEMPROF_ALLOC_CPU,
	MEMPROF_DEALLOC_CPU,
	MEMPROF_MIGRATIONS,
	MEMPROF_LIFETIME_OVERLAPS,
	MEMPROF_SAME_ALLOC_CPU,
	MEMPROF_SAME_DEALLOC_CPU,
	MEMPROF_DATA_TYPE,
	MEMPROF_TOTAL_DENSITY,
	MEMPROF_MIN_DENSITY,
	MEMPROF_MAX_DENSITY,
	MEMPROF_TOTAL_LIFETIME_DENSITY,
	MEMPROF_MIN_LIFETIME_DENSITY,
	MEMPROF_MAX_LIFETIME_DENSITY,
	MEMPROF_HISTOGRAM_SIZE,
	MEMPROF_HISTOGRAM_ADDRESS, // meaningless after the run, but LLVM stores it
	MEMPROF_FIELD_COUNT,
};

// A schema is a set of fields, a bit for each.
enum {
	MEMPROF_FULL_SCHEMA = (1 << MEMPROF_FIELD_COUNT) - 1,
	// What the compiler needs to tell cold from hot.
	MEMPROF_BASIC_SCHEMA = 1 << MEMPROF_ALLOC_COUNT | 1 << MEMPROF_TOTAL_SIZE |
	                       1 << MEMPROF_TOTAL_LIFETIME | 1 << MEMPROF_TOTAL_LIFETIME_DENSITY,
};

struct memprof_info {
	uint64_t values[MEMPROF_FIELD_COUNT];
};

extern const char *const memprof_field_names[MEMPROF_FIELD_COUNT];

// The bytes that a field takes in a file, and the largest value that they hold.
size_t memprof_field_size(enum memprof_field field);
uint64_t memprof_field_max(enum memprof_field field);

uint64_t memprof_field_load(enum memprof_field field, const void *bytes);

// Scales the totals as if every allocation had been made `weight` times. Returns false if a smaller
// factor had to be used to avoid overflow.
bool memprof_info_scale(struct memprof_info *info, uint64_t weight);

// Merges in later allocations from the same process, as the runtime does. Returns false if a total
// saturated.
bool memprof_info_append(struct memprof_info *info, const struct memprof_info *later);

// Whether the compiler, with its default thresholds, would classify these allocations as cold.
bool memprof_info_is_cold(const struct memprof_info *info);
