// The fields of one function record of a raw dump. `records` is always the start of the section
// that holds `record`. Nothing here checks a value.
#pragma once

#include "instr/raw/layout.h"

// Converts a pointer field of a record to an offset in the section that it points into. `delta` is
// the header's delta for that section. Up to version 7, the pointer and the delta are the addresses
// of the data and of the section. From version 8, the pointer is relative to its own record, and
// the delta is relative to the first record.
static inline uint64_t raw_record_offset(const struct raw_header *header, const uint8_t *records,
                                         const uint8_t *record, uint8_t field, uint64_t delta)
{
	uint64_t pointer = raw_load_pointer(header, record + field);
	uint64_t offset = pointer - delta;

	if (header->version >= 8)
		offset += (uint64_t)(record - records);
	// The offset wraps at 32 bits on 32-bit targets, and also on 64-bit Windows, which
	// truncates pointers and deltas to 32 bits.
	bool is_narrow = header->pointer_size == 4 || (pointer | delta) <= UINT32_MAX;
	return is_narrow ? (uint32_t)offset : offset;
}

// Reads all but the name and the value sites.
static inline struct raw_external raw_record_read(const struct raw_header *header,
                                                  const uint8_t *records, const uint8_t *record)
{
	const struct raw_record_fields *fields = &header->fields;
	struct raw_external stated = {
		.hash = load_u64(record + 8, header->big_endian),
		.counters_at = raw_record_offset(header, records, record, fields->counters,
		                                 header->counters_delta),
		.counters = load_u32(record + fields->counter_count, header->big_endian),
	};

	if (fields->bitmap_size &&
	    (stated.bitmap_bytes = load_u32(record + fields->bitmap_size, header->big_endian)))
		stated.bitmap_at = raw_record_offset(header, records, record, fields->bitmap,
		                                     header->bitmap_delta);
	return stated;
}

// In a temporal profile, the counters of each function start with a timestamp.
static inline uint32_t raw_timestamp_size(const struct raw_header *header)
{
	return header->flags & INSTR_TEMPORAL ? 8 : 0;
}

// `record` has the function's value sites, and is NULL for a function that came from its program.
static inline struct raw_function raw_function_make(const struct raw_header *header,
                                                    const struct raw_external *stated,
                                                    const uint8_t *record)
{
	uint32_t skipped = raw_timestamp_size(header);
	uint32_t sites[VALUE_KIND_COUNT] = { 0 };

	for (size_t kind = 0; kind < VALUE_KIND_COUNT; kind++)
		if (record && kind < header->value_kinds)
			sites[kind] = load_u16(record + header->fields.site_counts + 2 * kind,
			                       header->big_endian);
	return (struct raw_function){
		.name = stated->name,
		.hash = stated->hash,
		.counters_at = (uint32_t)stated->counters_at + skipped,
		.bitmap_at = stated->bitmap_bytes ? (uint32_t)stated->bitmap_at : 0,
		.shape = { stated->counters -
		                   (raw_counter_size(header) == 1 ? skipped : skipped / 8),
		           stated->bitmap_bytes,
		           { sites[0], sites[1], sites[2] } },
	};
}

// Loops over a million functions gain much from having the result in registers.
static inline __attribute__((always_inline)) struct raw_function
raw_layout_function(const struct raw_layout *layout, size_t index)
{
	const struct raw_header *header = &layout->header;
	const uint8_t *records = (const uint8_t *)layout->sections[RAW_RECORDS].data;

	if (index >= header->record_count)
		return raw_function_make(
			header, &layout->externals.items[index - header->record_count], NULL);
	const uint8_t *record = records + index * header->fields.size;
	struct raw_external stated = raw_record_read(header, records, record);
	stated.name = layout->record_names.items[index];
	return raw_function_make(header, &stated, record);
}
