// Visiting all the records of an indexed file, in batches that stay in the processor's cache. A
// scan keeps nothing, so its memory does not grow with the file.
#pragma once

#include "instr/indexed/file.h"
#include "instr/indexed/record.h"

enum {
	// This many bytes past any of a batch's counters may be read, to copy them in whole blocks.
	INDEXED_BATCH_SLACK = 64,
	INDEXED_ITEM_HEADER_SIZE = 24, // a hash, and the sizes of the name and of the data
};

struct indexed_batch {
	VECTOR(struct indexed_record) records; // in file order; those of one name are in one batch

	struct buffer bytes;
	uint64_t offset;               // of `bytes` in the file
	VECTOR(const uint8_t *) items; // each at its hash
	VECTOR(struct str) unchecked_names;
	VECTOR(uint64_t) hashes;
};

// The batch that the functions get is the first member of a struct of `batch_size` bytes, in which
// they may keep more. They run as the stages of the same names in base/threads/pool.h.
struct indexed_visitor {
	// It must see to it that indexed_batch_check_names() is called for the names it has not
	// met.
	struct pgokit_error *(*prepare)(void *context, void *batch);
	struct pgokit_error *(*commit)(void *context, void *batch);
	size_t batch_size;
	void (*release)(void *batch); // It must call indexed_batch_free().
	// If this is set, `records` comes empty, and `prepare` must decode all the items itself.
	bool decodes_items;
};

// `spare` may be NULL. Nothing else may use the file's input meanwhile.
struct pgokit_error *indexed_scan(const struct indexed_file *file,
                                  const struct indexed_visitor *visitor, void *context,
                                  struct spare_threads *spare);

// Returns a cursor for indexed_item_open().
struct cursor indexed_batch_cursor(const struct indexed_batch *batch,
                                   const struct indexed_file *file);

// Points `in` to the data of one of the batch's items, and gives `record` the item's name. The data
// has one record or more, for indexed_record_locate().
static inline void indexed_item_open(const uint8_t *item, struct cursor *in,
                                     struct indexed_record *record)
{
	const uint8_t *name = item + INDEXED_ITEM_HEADER_SIZE;

	record->name_hash = load_u64(item, false);
	record->name_text = (struct str){ (const char *)name, (size_t)load_u64(item + 8, false) };
	in->next = name + record->name_text.len;
	in->end = in->next + load_u64(item + 16, false);
}

// Fails if the name of one of the `records` does not match its hash.
struct pgokit_error *indexed_batch_check_names(struct indexed_batch *batch,
                                               const struct indexed_file *file);

// Puts the name of each of the `records` into `pool`, and stores it in `names`. The names must have
// been checked. Returns false when memory runs out.
bool indexed_batch_intern_names(const struct indexed_batch *batch, const struct indexed_file *file,
                                struct name_pool *pool, const struct name **names);

void indexed_batch_free(void *address);
