// A system call for one page costs about twice as much as a further page in the same call, and
// reading less than a page saves little. So the pages that at least half of the recent views used
// are read together at the start, and the others singly.
#include "perf/trace/emulator/remote_memory.h"

#include <stdlib.h>
#include <sys/uio.h>

enum {
	HISTORY_SLOTS = 1024,
	HISTORY_LENGTH = 16, // views
	MAX_PREFETCHED = 128,
	MAX_PAGES_WITH_UNKNOWN = 4, // every access to one is slow
};

struct remote_pages {
	uint64_t view; // counts the resets
	struct page {
		uint64_t number;
		bool is_used, has_code;
		uint8_t *unknown; // a flag for each byte, or NULL if all are known
	} list[REMOTE_MAX_PAGES];
	// A direct-mapped record of which pages were used in which views.
	struct history {
		uint64_t number;
		uint32_t view;
		uint16_t uses; // bit N stands for N views before `view`
	} history[HISTORY_SLOTS];
	size_t unknown_count;
	uint8_t unknown[MAX_PAGES_WITH_UNKNOWN][REMOTE_PAGE_SIZE];
	_Alignas(REMOTE_PAGE_SIZE) uint8_t copies[REMOTE_MAX_PAGES][REMOTE_PAGE_SIZE];
};

static struct history *history_of(struct remote_pages *pages, uint64_t number)
{
	struct history *history = &pages->history[table_home(number) % HISTORY_SLOTS];
	uint32_t age = (uint32_t)pages->view - history->view;

	history->uses = age < HISTORY_LENGTH ? (uint16_t)(history->uses << age) : 0;
	history->view = (uint32_t)pages->view;
	return history;
}

static bool is_popular(const struct history *history)
{
	return __builtin_popcount(history->uses) >= HISTORY_LENGTH / 2;
}

static void note_use(struct remote_pages *pages, uint64_t number)
{
	struct history *history = history_of(pages, number);

	if (history->number == number)
		history->uses |= 1;
	else if (!is_popular(history))
		*history = (struct history){ number, history->view, 1 };
}

static struct iovec remote_page(uint64_t number)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	return (struct iovec){ (void *)(uintptr_t)(number * REMOTE_PAGE_SIZE), REMOTE_PAGE_SIZE };
}

// Reads the popular ones among the `count` pages that the last view held.
static void prefetch(struct remote_memory *memory, size_t count)
{
	struct remote_pages *pages = memory->pages;
	struct iovec there[MAX_PREFETCHED];
	size_t wanted = 0;

	for (size_t i = 0; i < count && wanted < MAX_PREFETCHED; i++) {
		uint64_t number = pages->list[i].number;
		const struct history *history = history_of(pages, number);
		if (history->number == number && is_popular(history)) {
			there[wanted] = remote_page(number);
			pages->list[wanted++] = (struct page){ .number = number };
		}
	}
	pages->view++;
	struct iovec here = { pages->copies, wanted * REMOTE_PAGE_SIZE };
	ssize_t size = wanted ? process_vm_readv(memory->pid, &here, 1, there, wanted, 0) : 0;
	// The call stops at the first page that it cannot read. The table has room for all.
	for (ssize_t i = 0; i < size / REMOTE_PAGE_SIZE; i++)
		table_add_index(&memory->by_number, pages->list[i].number, (size_t)i);
}

bool remote_memory_reset(struct remote_memory *memory, pid_t pid)
{
	size_t count = memory->by_number.len;

	memory->pid = pid;
	memory->code_version++;
	memory->code_size = 0;
	memory->met_unknown = false;
	table_clear(&memory->by_number);
	// No page has a number with all bits set.
	memset(memory->readable, UINT8_MAX, sizeof(memory->readable));
	memset(memory->writable, UINT8_MAX, sizeof(memory->writable));
	if (!memory->pages) {
		if (!(memory->pages = aligned_alloc(REMOTE_PAGE_SIZE, sizeof(*memory->pages))))
			return false;
		memset(memory->pages, 0, offsetof(struct remote_pages, copies));
	}
	if (!table_reserve(&memory->by_number, MAX_PREFETCHED))
		return false;
	memory->pages->unknown_count = 0;
	prefetch(memory, count);
	return true;
}

static bool copy_vdso_data(struct remote_memory *memory, uint64_t number, uint8_t *out)
{
	uint64_t code_number = memory->code_start / REMOTE_PAGE_SIZE;
	size_t code;

	return memory->code_size && table_get_index(&memory->by_number, code_number, &code) &&
	       vdso_data_copy(&memory->vdso_data, memory->pid, code_number,
	                      memory->pages->copies[code], number, out);
}

// Finds the index of the page with this number, reading it first if necessary.
static bool fetch(struct remote_memory *memory, uint64_t number, size_t *index)
{
	struct remote_pages *pages = memory->pages;

	if (!table_get_index(&memory->by_number, number, index)) {
		if ((*index = memory->by_number.len) == REMOTE_MAX_PAGES)
			return false;
		struct iovec here = { pages->copies[*index], REMOTE_PAGE_SIZE };
		struct iovec there = remote_page(number);
		bool is_read =
			process_vm_readv(memory->pid, &here, 1, &there, 1, 0) == REMOTE_PAGE_SIZE;
		if ((!is_read && !copy_vdso_data(memory, number, here.iov_base)) ||
		    !table_add_index(&memory->by_number, number, *index))
			return false;
		// A page that the call cannot read must stay out of the history.
		pages->list[*index] = (struct page){ .number = number, .is_used = !is_read };
	}
	if (!pages->list[*index].is_used)
		note_use(pages, number);
	pages->list[*index].is_used = true;
	if (!pages->list[*index].unknown)
		memory->readable[number % REMOTE_RECENT_PAGES] =
			(struct recent_page){ number, pages->copies[*index] };
	return true;
}

const uint8_t *remote_memory_code(struct remote_memory *memory, uint64_t address)
{
	uint64_t number = address / REMOTE_PAGE_SIZE;
	size_t index;

	if (!fetch(memory, number, &index) ||
	    (memory->met_unknown = memory->pages->list[index].unknown))
		return NULL;
	if (!memory->pages->list[index].has_code)
		memory->writable[number % REMOTE_RECENT_PAGES].number = UINT64_MAX;
	memory->pages->list[index].has_code = true;
	return memory->pages->copies[index] + address % REMOTE_PAGE_SIZE;
}

// Returns the copy of the `size` bytes at `address`, which are all in one page, for reading.
static const uint8_t *prepare_read(struct remote_memory *memory, uint64_t address, size_t size)
{
	const uint8_t *here = remote_memory_cached(memory->readable, address, 1);
	size_t index, offset = address % REMOTE_PAGE_SIZE;

	if (here || !fetch(memory, address / REMOTE_PAGE_SIZE, &index))
		return here;
	const uint8_t *unknown = memory->pages->list[index].unknown;
	if (unknown && memchr(unknown + offset, true, size)) {
		memory->met_unknown = true;
		return NULL;
	}
	return memory->pages->copies[index] + offset;
}

bool remote_memory_read(struct remote_memory *memory, uint64_t address, void *bytes, size_t size)
{
	for (size_t done = 0, step; done < size; done += step, address += step) {
		step = min_u64(size - done, REMOTE_PAGE_SIZE - address % REMOTE_PAGE_SIZE);
		const uint8_t *here = prepare_read(memory, address, step);
		if (!here)
			return false;
		memmove((uint8_t *)bytes + done, here, step);
	}
	return true;
}

// Returns the copy of the `size` bytes at `address`, which are all in one page, for writing.
static uint8_t *prepare_write(struct remote_memory *memory, uint64_t address, size_t size)
{
	uint64_t number = address / REMOTE_PAGE_SIZE;
	uint8_t *here = remote_memory_cached(memory->writable, address, 1);
	size_t index;

	if (here)
		return here;
	if (!fetch(memory, number, &index) || (address < memory->code_start + memory->code_size &&
	                                       memory->code_start < address + size))
		return NULL;
	const struct page *page = &memory->pages->list[index];
	if (page->has_code)
		memory->code_version++;
	else if (page->unknown)
		memset(page->unknown + address % REMOTE_PAGE_SIZE, false, size);
	else
		memory->writable[number % REMOTE_RECENT_PAGES] =
			(struct recent_page){ number, memory->pages->copies[index] };
	return memory->pages->copies[index] + address % REMOTE_PAGE_SIZE;
}

bool remote_memory_write(struct remote_memory *memory, uint64_t address, const void *bytes,
                         size_t size)
{
	for (size_t done = 0, step; done < size; done += step, address += step) {
		step = min_u64(size - done, REMOTE_PAGE_SIZE - address % REMOTE_PAGE_SIZE);
		uint8_t *here = prepare_write(memory, address, step);
		if (!here)
			return false;
		memmove(here, (const uint8_t *)bytes + done, step);
	}
	return true;
}

bool remote_memory_forget(struct remote_memory *memory, uint64_t address)
{
	struct remote_pages *pages = memory->pages;
	uint64_t number = address / REMOTE_PAGE_SIZE;
	size_t index;

	if (!fetch(memory, number, &index) || pages->list[index].has_code)
		return false;
	struct page *page = &pages->list[index];
	if (!page->unknown) {
		if (pages->unknown_count == MAX_PAGES_WITH_UNKNOWN)
			return false;
		page->unknown =
			memset(pages->unknown[pages->unknown_count++], false, REMOTE_PAGE_SIZE);
		memory->readable[number % REMOTE_RECENT_PAGES].number = UINT64_MAX;
		memory->writable[number % REMOTE_RECENT_PAGES].number = UINT64_MAX;
	}
	page->unknown[address % REMOTE_PAGE_SIZE] = true;
	return true;
}

void remote_memory_free(struct remote_memory *memory)
{
	free(memory->pages);
	table_free(&memory->by_number);
	*memory = (struct remote_memory){ 0 };
}
