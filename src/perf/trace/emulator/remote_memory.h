// A private copy of another process's memory. Pages are read on demand, and writes change only the
// copy.
#pragma once

#include <string.h>
#include <sys/types.h>

#include "base/numbers.h"
#include "base/table.h"
#include "perf/trace/emulator/vdso_data.h"
#include "perf/trace/x86/arithmetic.h"

enum {
	REMOTE_PAGE_SIZE = 4096,
	REMOTE_MAX_PAGES = 512,
	REMOTE_RECENT_PAGES = 128,
};

struct recent_page {
	uint64_t number;
	uint8_t *bytes;
};

// A zeroed struct is an empty view, which must be reset before use.
struct remote_memory {
	pid_t pid;
	// This changes whenever code that has been read may have changed. It is never 0.
	uint64_t code_version;
	// The code that is being run. A write to it fails, since it could not take effect.
	uint64_t code_start, code_size;
	bool met_unknown; // a read has failed because of remote_memory_forget()
	struct remote_pages *pages;
	struct table by_number; // finds a page's index in `pages`
	// Direct-mapped caches in front of `by_number`. Pages with code are never writable here,
	// and pages with unknown bytes are in neither.
	struct recent_page readable[REMOTE_RECENT_PAGES], writable[REMOTE_RECENT_PAGES];
	struct vdso_data vdso_data;
};

// Discards all copied pages, and makes this a view of process `pid`. Returns false when memory runs
// out.
bool remote_memory_reset(struct remote_memory *memory, pid_t pid);

// Returns a pointer to the copy of the code at `address`, which is valid up to the end of its page.
// Returns NULL if the page cannot be read, or if the view already holds REMOTE_MAX_PAGES others.
const uint8_t *remote_memory_code(struct remote_memory *memory, uint64_t address);

// Both return false if a page cannot be fetched, and a read also fails at an unknown byte. Earlier
// pages have then been copied.
bool remote_memory_read(struct remote_memory *memory, uint64_t address, void *bytes, size_t size);
bool remote_memory_write(struct remote_memory *memory, uint64_t address, const void *bytes,
                         size_t size);

// Makes a byte unreadable until it is written again, because its value is not known. Returns false
// if the view cannot keep track of that.
bool remote_memory_forget(struct remote_memory *memory, uint64_t address);

// Returns the copy of the `size` bytes at `address` if they are all in one page of `cache`, which
// is a view's `readable` or `writable`. Otherwise returns NULL.
static inline uint8_t *remote_memory_cached(const struct recent_page *cache, uint64_t address,
                                            size_t size)
{
	const struct recent_page *recent = &cache[address / REMOTE_PAGE_SIZE % REMOTE_RECENT_PAGES];

	// If the last byte is in the next page, this entry cannot have that page's number.
	return recent->number == (address + size - 1) / REMOTE_PAGE_SIZE
	               ? recent->bytes + address % REMOTE_PAGE_SIZE
	               : NULL;
}

// These access a number of up to 8 bytes. They touch a whole word of the copy, which is faster than
// a branch on the size.
static inline bool remote_memory_load(struct remote_memory *memory, uint64_t address, unsigned size,
                                      uint64_t *out)
{
	const uint8_t *here = remote_memory_cached(memory->readable, address, 8);
	uint8_t bytes[8];

	if (__builtin_expect(!here, false)) {
		here = memset(bytes, 0, sizeof(bytes));
		if (!remote_memory_read(memory, address, bytes, size))
			return false;
	}
	*out = low_bytes(load_u64(here, false), size);
	return true;
}

static inline bool remote_memory_store(struct remote_memory *memory, uint64_t address,
                                       unsigned size, uint64_t value)
{
	uint8_t *here = remote_memory_cached(memory->writable, address, 8), bytes[8];

	if (__builtin_expect(!here, false)) {
		store_le64(bytes, value);
		return remote_memory_write(memory, address, bytes, size);
	}
	uint64_t old = load_u64(here, false);
	store_le64(here, old ^ low_bytes(old ^ value, size));
	return true;
}

void remote_memory_free(struct remote_memory *memory);
