#include "instr/releases.h"

#include "format/release.h"
#include "instr/versions.h"

static const struct releases indexed_writers[INDEXED_NEWEST + 1] = {
	[1] = { 35, 35 },    [2] = { 36, 37 },    [3] = { 38, 38 },    [4] = { 39, 50 },
	[5] = { 60, 100 },   [6] = { 110, 110 },  [7] = { 120, 140 },  [8] = { 150, 150 },
	[9] = { 160, 160 },  [10] = { 170, 170 }, [11] = { 180, 180 }, [12] = { 190, 210 },
	[13] = { 220, 220 }, [14] = { 230, 230 },
};

static const struct releases raw_writers[] = {
	[1] = { 35, 37 },   [4] = { 39, 90 },   [5] = { 100, 120 },  [7] = { 130, 130 },
	[8] = { 140, 170 }, [9] = { 180, 180 }, [10] = { 190, 220 }, [11] = { 230, 230 },
};

static void write_release(struct buffer *out, const char *before, unsigned release)
{
	buffer_printf(out, "%s%u", before, release / 10);
	if (release % 10)
		buffer_printf(out, ".%u", release % 10);
}

struct releases instr_writers(enum instr_format format, uint32_t version)
{
	return format == INSTR_FORMAT_RAW ? raw_writers[version] : indexed_writers[version];
}

void releases_write(struct buffer *out, struct releases releases)
{
	write_release(out, "LLVM ", releases.first);
	if (releases.last != releases.first)
		write_release(out, " to ", releases.last);
}

struct version_range instr_version_range(const struct instr_origin *origin)
{
	static const struct version_range by_raw_version[] = {
		[1] = { 2, 2 },  [4] = { 5, 5 },   [5] = { 5, 7 },    [7] = { 7, 7 },
		[8] = { 7, 10 }, [9] = { 11, 11 }, [10] = { 12, 13 }, [11] = { 14, 14 },
	};

	if (origin->format != INSTR_FORMAT_RAW) {
		// Version 1 differs from 2 only in holding one record for each name.
		uint32_t version = origin->version == 1 ? INDEXED_RECORD_LISTS : origin->version;
		return (struct version_range){ version, version };
	}
	if (origin->version == 4 && origin->value_kinds < 2) // Memop sizes came with LLVM 5.
		return (struct version_range){ 4, 4 };
	if (origin->version == 8 && (origin->flags & INSTR_TEMPORAL))
		return (struct version_range){ INDEXED_TRACES, INDEXED_TRACES };
	return by_raw_version[origin->version];
}

uint32_t instr_release_version(unsigned release)
{
	static const uint8_t versions[NEWEST_RELEASE - OLDEST_TARGET_RELEASE + 1] = {
		6, 7, 7, 7, 8, 9, 10, 11, 12, 12, 12, 13, 14,
	};

	return versions[release - OLDEST_TARGET_RELEASE];
}
