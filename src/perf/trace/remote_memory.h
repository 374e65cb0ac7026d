// A private view of another process's memory: read page by page on demand, and never written back.
#pragma once

#include <sys/types.h>

#include "base/numbers.h"
#include "base/table.h"

enum {
	REMOTE_PAGE_SIZE = 4096,
	REMOTE_MAX_PAGES = 512,
	REMOTE_RECENT_PAGES = 256,
};

// All zeros is an empty view.
struct remote_memory {
	pid_t pid;
	uint8_t *pages;
	struct table by_number;
	struct recent_page {
		uint64_t number;
		uint8_t *bytes;
	} recent[REMOTE_RECENT_PAGES];
};

// Forgets all pages, and turns to a process. False when memory runs out.
bool remote_memory_reset(struct remote_memory *memory, pid_t pid);

// NULL if the page cannot be read, or the view is full.
uint8_t *remote_memory_fetch(struct remote_memory *memory, uint64_t number);

// The copy of the byte at `address`, and of the rest of its page; or NULL.
static inline uint8_t *remote_memory_at(struct remote_memory *memory, uint64_t address)
{
	uint64_t number = address / REMOTE_PAGE_SIZE;
	const struct recent_page *recent = &memory->recent[number % REMOTE_RECENT_PAGES];
	uint8_t *page =
		recent->number == number ? recent->bytes : remote_memory_fetch(memory, number);

	return page ? page + address % REMOTE_PAGE_SIZE : NULL;
}

// False if a page is out of reach; the bytes before it have then been copied.
bool remote_memory_read(struct remote_memory *memory, uint64_t address, void *bytes, size_t size);
bool remote_memory_write(struct remote_memory *memory, uint64_t address, const void *bytes,
                         size_t size);

void remote_memory_free(struct remote_memory *memory);
