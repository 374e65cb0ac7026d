#include "instr/raw/addresses.h"

enum {
	PREFETCH_DISTANCE = 16,
	BATCH_SIZE = 64,
	RECORDS_IN_CHUNK = 1024,
};

static const char *record_at(const struct raw_layout *layout, size_t index)
{
	return layout->sections[RAW_RECORDS].data + index * layout->header.fields.size;
}

static uint64_t address_in(const struct raw_header *header, const char *record)
{
	return raw_load_pointer(header, record + header->fields.function);
}

static uint64_t name_hash_in(const struct raw_header *header, const char *record)
{
	return load_u64(record, header->big_endian);
}

static const char *find_record(const struct raw_layout *layout, struct index_search *search,
                               uint64_t address)
{
	for (size_t index; index_table_next(&layout->by_address, search, &index);)
		if (address_in(&layout->header, record_at(layout, index)) == address)
			return record_at(layout, index);
	return NULL;
}

bool raw_layout_index_addresses(struct raw_layout *layout)
{
	const struct raw_header *header = &layout->header;
	size_t count = (size_t)header->record_count;

	if (!index_table_reserve(&layout->by_address, count, NULL, 0, NULL))
		return false;
	for (size_t i = 0; i < count; i++) {
		uint64_t address = address_in(header, record_at(layout, i));
		if (i + PREFETCH_DISTANCE < count)
			index_table_prefetch(
				&layout->by_address,
				address_in(header, record_at(layout, i + PREFETCH_DISTANCE)));
		struct index_search search = index_table_search(&layout->by_address, address);
		if (address && !find_record(layout, &search, address))
			index_table_put(&layout->by_address, search, i);
	}
	return true;
}

// The slots and then the records of a batch are fetched together, since each is a cache miss.
static void resolve_batch(const struct raw_layout *layout, uint64_t slide, uint64_t *addresses,
                          size_t len)
{
	const struct index_table *table = &layout->by_address;
	const char *likely[BATCH_SIZE];
	size_t index;

	for (size_t i = 0; i < len; i++)
		index_table_prefetch(table, addresses[i] -= slide);
	for (size_t i = 0; i < len; i++) {
		struct index_search search = index_table_search(table, addresses[i]);
		likely[i] =
			index_table_next(table, &search, &index) ? record_at(layout, index) : NULL;
		if (likely[i]) {
			__builtin_prefetch(likely[i]);
			__builtin_prefetch(likely[i] + layout->header.fields.function);
		}
	}
	for (size_t i = 0; i < len; i++) {
		const char *record = likely[i];
		if (record && address_in(&layout->header, record) != addresses[i]) {
			struct index_search search = index_table_search(table, addresses[i]);
			record = find_record(layout, &search, addresses[i]);
		}
		addresses[i] = record ? name_hash_in(&layout->header, record) : 0;
	}
}

// Looks for the addresses in the dump's own records. That is needed when a shared library's records
// point to functions in other libraries: each library has its own slide, so the layout's table does
// not apply.
static struct pgokit_error *resolve_by_records(struct input *file, const struct raw_header *header,
                                               uint64_t *addresses, size_t len)
{
	const size_t stride = header->fields.size, size = (size_t)header->sizes[RAW_RECORDS];
	AUTO(table_free) struct table first_uses = { 0 };
	AUTO_FREE uint64_t *name_hashes = mem_array(len, sizeof(*name_hashes));
	struct pgokit_error *err;
	struct str chunk;
	size_t use = 0;

	if (!name_hashes)
		return error_no_memory();
	for (size_t i = 0; i < len; i++)
		if (!table_has(&first_uses, addresses[i]) &&
		    !table_add_index(&first_uses, addresses[i], i))
			return error_no_memory();
	for (size_t done = 0; done < size; done += chunk.len) {
		if ((err = input_view(file, header->offsets[RAW_RECORDS] + done,
		                      (size_t)min_u64(RECORDS_IN_CHUNK * stride, size - done),
		                      &chunk)))
			return err;
		for (size_t at = 0; at < chunk.len; at += stride) {
			uint64_t address = address_in(header, chunk.data + at);
			if (address && table_get_index(&first_uses, address, &use) &&
			    !name_hashes[use])
				name_hashes[use] = name_hash_in(header, chunk.data + at);
		}
	}
	for (size_t i = 0; i < len; i++) {
		table_get_index(&first_uses, addresses[i], &use);
		addresses[i] = name_hashes[use];
	}
	return NULL;
}

struct pgokit_error *raw_resolve_addresses(const struct raw_layout *layout, struct input *file,
                                           const struct raw_header *header,
                                           struct raw_placement placement, uint64_t *addresses,
                                           size_t len)
{
	if (len && !placement.is_uniform)
		return resolve_by_records(file, header, addresses, len);
	for (size_t done = 0; done < len; done += BATCH_SIZE)
		resolve_batch(layout, placement.slide, addresses + done,
		              (size_t)min_u64(BATCH_SIZE, len - done));
	return NULL;
}
