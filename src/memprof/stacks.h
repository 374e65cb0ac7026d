// Interned call stacks. Most stacks share their outer frames, so they are stored as a trie: each
// stack is one frame plus a reference to the stack of its callers.
#pragma once

#include "base/memory.h"
#include "base/numbers.h"
#include "base/table.h"

struct memprof_frame {
	uint64_t function;    // a GUID
	uint32_t line_offset; // from the function's first line
	uint32_t column;
	bool is_inline;
};

// A stack is known by its number, from 1. 0 is the empty stack.
struct memprof_stack {
	struct memprof_frame frame; // the innermost
	uint32_t callers;           // the stack without that frame: always a lower number
	uint32_t depth;
};

// All zeros is an empty set.
struct memprof_stacks {
	VECTOR(struct memprof_stack) nodes;
	struct table index;
};

static inline const struct memprof_stack *memprof_stack(const struct memprof_stacks *stacks,
                                                        uint32_t number)
{
	return &stacks->nodes.items[number - 1];
}

static inline uint64_t memprof_frame_hash(const struct memprof_frame *frame)
{
	uint64_t place = (uint64_t)frame->line_offset << 32 | frame->column;

	return mix_u64(mix_u64(frame->function) + place);
}

int memprof_frame_compare(const struct memprof_frame *a, const struct memprof_frame *b);

// These two return the number of the stack, or 0 when memory runs out.
uint32_t memprof_stacks_push(struct memprof_stacks *stacks, uint32_t callers,
                             const struct memprof_frame *frame);
// `frames` has the innermost first, and is not empty.
uint32_t memprof_stacks_add(struct memprof_stacks *stacks, const struct memprof_frame *frames,
                            size_t len);

// These two return an array that maps old stack numbers to new ones, or NULL when memory runs out.
// The caller frees it.
uint32_t *memprof_stacks_import(struct memprof_stacks *stacks, const struct memprof_stacks *from);
// Renumbers the stacks by depth and then by content, so that the numbers do not depend on the order
// in which they were added.
uint32_t *memprof_stacks_sort(struct memprof_stacks *stacks);

void memprof_stacks_free(struct memprof_stacks *stacks);
