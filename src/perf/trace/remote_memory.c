#include "perf/trace/remote_memory.h"

#include <stdlib.h>
#include <sys/uio.h>

bool remote_memory_reset(struct remote_memory *memory, pid_t pid)
{
	memory->pid = pid;
	table_clear(&memory->by_number);
	memset(memory->recent, 0, sizeof(memory->recent));
	if (!memory->pages)
		memory->pages = malloc((size_t)REMOTE_MAX_PAGES * REMOTE_PAGE_SIZE);
	return memory->pages && table_reserve(&memory->by_number, REMOTE_MAX_PAGES);
}

uint8_t *remote_memory_fetch(struct remote_memory *memory, uint64_t number)
{
	uint8_t *page = table_get(&memory->by_number, number);

	if (!page) {
		if (memory->by_number.len == REMOTE_MAX_PAGES)
			return NULL;
		page = memory->pages + memory->by_number.len * REMOTE_PAGE_SIZE;
		// NOLINTNEXTLINE(performance-no-int-to-ptr)
		struct iovec there = { (void *)(uintptr_t)(number * REMOTE_PAGE_SIZE),
			               REMOTE_PAGE_SIZE };
		struct iovec here = { page, REMOTE_PAGE_SIZE };
		if (process_vm_readv(memory->pid, &here, 1, &there, 1, 0) != REMOTE_PAGE_SIZE ||
		    !table_add(&memory->by_number, number, page))
			return NULL;
	}
	memory->recent[number % REMOTE_RECENT_PAGES] = (struct recent_page){ number, page };
	return page;
}

// Nearly all accesses have 4 or 8 bytes, and the compiler inlines a memcpy() of constant size.
static inline void copy(void *to, const void *from, size_t size)
{
	if (size == 8)
		memcpy(to, from, 8);
	else if (size == 4)
		memcpy(to, from, 4);
	else
		memcpy(to, from, size);
}

bool remote_memory_read(struct remote_memory *memory, uint64_t address, void *bytes, size_t size)
{
	for (size_t done = 0, step; done < size; done += step) {
		const uint8_t *here = remote_memory_at(memory, address + done);
		if (!here)
			return false;
		step = min_u64(size - done, REMOTE_PAGE_SIZE - (address + done) % REMOTE_PAGE_SIZE);
		copy((uint8_t *)bytes + done, here, step);
	}
	return true;
}

bool remote_memory_write(struct remote_memory *memory, uint64_t address, const void *bytes,
                         size_t size)
{
	for (size_t done = 0, step; done < size; done += step) {
		uint8_t *here = remote_memory_at(memory, address + done);
		if (!here)
			return false;
		step = min_u64(size - done, REMOTE_PAGE_SIZE - (address + done) % REMOTE_PAGE_SIZE);
		copy(here, (const uint8_t *)bytes + done, step);
	}
	return true;
}

void remote_memory_free(struct remote_memory *memory)
{
	free(memory->pages);
	table_free(&memory->by_number);
	*memory = (struct remote_memory){ 0 };
}
