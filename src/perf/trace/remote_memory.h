// A private copy of another process's memory. Pages are read on demand, and writes change only the
// copy.
#pragma once

#include <sys/types.h>

#include "base/numbers.h"
#include "base/table.h"

enum {
	REMOTE_PAGE_SIZE = 4096,
	REMOTE_MAX_PAGES = 512,
	REMOTE_RECENT_PAGES = 256,
};

// A zeroed struct is an empty view.
struct remote_memory {
	pid_t pid;
	uint8_t *pages;         // room for REMOTE_MAX_PAGES copies
	struct table by_number; // finds a copy by its page number
	// A direct-mapped cache in front of `by_number`.
	struct recent_page {
		uint64_t number;
		uint8_t *bytes;
	} recent[REMOTE_RECENT_PAGES];
};

// Discards all copied pages, and makes this a view of process `pid`. Returns false when memory runs
// out.
bool remote_memory_reset(struct remote_memory *memory, pid_t pid);

// Returns the copy of the page with this number, reading it first if necessary. Returns NULL if the
// page cannot be read, or if the view already holds REMOTE_MAX_PAGES others.
uint8_t *remote_memory_fetch(struct remote_memory *memory, uint64_t number);

// Returns a pointer to the copy of the byte at `address`, which is valid up to the end of its page.
// Returns NULL if the page cannot be fetched.
static inline uint8_t *remote_memory_at(struct remote_memory *memory, uint64_t address)
{
	uint64_t number = address / REMOTE_PAGE_SIZE;
	const struct recent_page *recent = &memory->recent[number % REMOTE_RECENT_PAGES];
	uint8_t *page =
		recent->number == number ? recent->bytes : remote_memory_fetch(memory, number);

	return page ? page + address % REMOTE_PAGE_SIZE : NULL;
}

// Both return false if a page cannot be fetched. The bytes before that page have then been copied.
bool remote_memory_read(struct remote_memory *memory, uint64_t address, void *bytes, size_t size);
bool remote_memory_write(struct remote_memory *memory, uint64_t address, const void *bytes,
                         size_t size);

void remote_memory_free(struct remote_memory *memory);
