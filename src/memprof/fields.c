#include "memprof/fields.h"

#include "base/numbers.h"

enum {
	COLD_LIFETIME_MS = 200 * 1000
};
#define COLD_ACCESSES_PER_BYTE_SECOND 0.05F

const char *const memprof_field_names[MEMPROF_FIELD_COUNT] = {
	[MEMPROF_ALLOC_COUNT] = "AllocCount",
	[MEMPROF_TOTAL_ACCESS_COUNT] = "TotalAccessCount",
	[MEMPROF_MIN_ACCESS_COUNT] = "MinAccessCount",
	[MEMPROF_MAX_ACCESS_COUNT] = "MaxAccessCount",
	[MEMPROF_TOTAL_SIZE] = "TotalSize",
	[MEMPROF_MIN_SIZE] = "MinSize",
	[MEMPROF_MAX_SIZE] = "MaxSize",
	[MEMPROF_ALLOC_TIMESTAMP] = "AllocTimestamp",
	[MEMPROF_DEALLOC_TIMESTAMP] = "DeallocTimestamp",
	[MEMPROF_TOTAL_LIFETIME] = "TotalLifetime",
	[MEMPROF_MIN_LIFETIME] = "MinLifetime",
	[MEMPROF_MAX_LIFETIME] = "MaxLifetime",
	[MEMPROF_ALLOC_CPU] = "AllocCpuId",
	[MEMPROF_DEALLOC_CPU] = "DeallocCpuId",
	[MEMPROF_MIGRATIONS] = "NumMigratedCpu",
	[MEMPROF_LIFETIME_OVERLAPS] = "NumLifetimeOverlaps",
	[MEMPROF_SAME_ALLOC_CPU] = "NumSameAllocCpu",
	[MEMPROF_SAME_DEALLOC_CPU] = "NumSameDeallocCpu",
	[MEMPROF_DATA_TYPE] = "DataTypeId",
	[MEMPROF_TOTAL_DENSITY] = "TotalAccessDensity",
	[MEMPROF_MIN_DENSITY] = "MinAccessDensity",
	[MEMPROF_MAX_DENSITY] = "MaxAccessDensity",
	[MEMPROF_TOTAL_LIFETIME_DENSITY] = "TotalLifetimeAccessDensity",
	[MEMPROF_MIN_LIFETIME_DENSITY] = "MinLifetimeAccessDensity",
	[MEMPROF_MAX_LIFETIME_DENSITY] = "MaxLifetimeAccessDensity",
	[MEMPROF_HISTOGRAM_SIZE] = "AccessHistogramSize",
	[MEMPROF_HISTOGRAM_ADDRESS] = "AccessHistogram",
};

enum combination {
	SUM,
	LEAST,
	GREATEST,
	EARLIEST,
	LATEST,
};

static const struct {
	uint8_t size;
	enum combination combination;
} fields[MEMPROF_FIELD_COUNT] = {
	[MEMPROF_ALLOC_COUNT] = { 4, SUM },
	[MEMPROF_TOTAL_ACCESS_COUNT] = { 8, SUM },
	[MEMPROF_MIN_ACCESS_COUNT] = { 8, LEAST },
	[MEMPROF_MAX_ACCESS_COUNT] = { 8, GREATEST },
	[MEMPROF_TOTAL_SIZE] = { 8, SUM },
	[MEMPROF_MIN_SIZE] = { 4, LEAST },
	[MEMPROF_MAX_SIZE] = { 4, GREATEST },
	[MEMPROF_ALLOC_TIMESTAMP] = { 4, LATEST },
	[MEMPROF_DEALLOC_TIMESTAMP] = { 4, LATEST },
	[MEMPROF_TOTAL_LIFETIME] = { 8, SUM },
	[MEMPROF_MIN_LIFETIME] = { 4, LEAST },
	[MEMPROF_MAX_LIFETIME] = { 4, GREATEST },
	[MEMPROF_ALLOC_CPU] = { 4, LATEST },
	[MEMPROF_DEALLOC_CPU] = { 4, LATEST },
	[MEMPROF_MIGRATIONS] = { 4, SUM },
	[MEMPROF_LIFETIME_OVERLAPS] = { 4, SUM },
	[MEMPROF_SAME_ALLOC_CPU] = { 4, SUM },
	[MEMPROF_SAME_DEALLOC_CPU] = { 4, SUM },
	[MEMPROF_DATA_TYPE] = { 8, EARLIEST },
	[MEMPROF_TOTAL_DENSITY] = { 8, SUM },
	[MEMPROF_MIN_DENSITY] = { 4, LEAST },
	[MEMPROF_MAX_DENSITY] = { 4, GREATEST },
	[MEMPROF_TOTAL_LIFETIME_DENSITY] = { 8, SUM },
	[MEMPROF_MIN_LIFETIME_DENSITY] = { 4, LEAST },
	[MEMPROF_MAX_LIFETIME_DENSITY] = { 4, GREATEST },
	[MEMPROF_HISTOGRAM_SIZE] = { 4, GREATEST },
	[MEMPROF_HISTOGRAM_ADDRESS] = { 8, EARLIEST },
};

size_t memprof_field_size(enum memprof_field field)
{
	return fields[field].size;
}

uint64_t memprof_field_max(enum memprof_field field)
{
	return fields[field].size == 4 ? UINT32_MAX : UINT64_MAX;
}

uint64_t memprof_field_load(enum memprof_field field, const void *bytes)
{
	return fields[field].size == 4 ? load_u32(bytes, false) : load_u64(bytes, false);
}

static bool add_to(struct memprof_info *info, enum memprof_field field, uint64_t amount)
{
	uint64_t *value = &info->values[field];
	bool fits = amount <= memprof_field_max(field) - *value;

	*value = fits ? *value + amount : memprof_field_max(field);
	return fits;
}

bool memprof_info_scale(struct memprof_info *info, uint64_t weight)
{
	uint64_t factor = weight;

	// The compiler divides the totals by the allocation count, so they must all be scaled by
	// the same factor. Find the largest one that overflows none of them.
	for (unsigned field = 0; field < MEMPROF_FIELD_COUNT; field++)
		if (fields[field].combination == SUM && info->values[field])
			factor = min_u64(factor, memprof_field_max(field) / info->values[field]);
	for (unsigned field = 0; field < MEMPROF_FIELD_COUNT; field++)
		if (fields[field].combination == SUM)
			info->values[field] *= factor;
	return factor == weight;
}

bool memprof_info_append(struct memprof_info *info, const struct memprof_info *later)
{
	uint64_t *values = info->values;
	const uint64_t *added = later->values;
	bool fits = true;

	fits &= add_to(info, MEMPROF_LIFETIME_OVERLAPS,
	               added[MEMPROF_ALLOC_TIMESTAMP] < values[MEMPROF_DEALLOC_TIMESTAMP]);
	fits &= add_to(info, MEMPROF_SAME_ALLOC_CPU,
	               added[MEMPROF_ALLOC_CPU] == values[MEMPROF_ALLOC_CPU]);
	fits &= add_to(info, MEMPROF_SAME_DEALLOC_CPU,
	               added[MEMPROF_DEALLOC_CPU] == values[MEMPROF_DEALLOC_CPU]);
	for (unsigned field = 0; field < MEMPROF_FIELD_COUNT; field++) {
		switch (fields[field].combination) {
		case SUM:
			fits &= add_to(info, field, added[field]);
			break;
		case LEAST:
			values[field] = min_u64(values[field], added[field]);
			break;
		case GREATEST:
			values[field] = max_u64(values[field], added[field]);
			break;
		case LATEST:
			values[field] = added[field];
			break;
		case EARLIEST:
			break;
		}
	}
	return fits;
}

bool memprof_info_is_cold(const struct memprof_info *info)
{
	// This uses single precision so that borderline cases get the same result as in the
	// compiler.
	float count = (float)info->values[MEMPROF_ALLOC_COUNT];
	float density_percent = (float)info->values[MEMPROF_TOTAL_LIFETIME_DENSITY];
	float lifetime = (float)info->values[MEMPROF_TOTAL_LIFETIME];

	return count > 0 && density_percent / count / 100 < COLD_ACCESSES_PER_BYTE_SECOND &&
	       lifetime / count >= (float)COLD_LIFETIME_MS;
}
