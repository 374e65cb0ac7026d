// Call stacks, each stored once. They form a tree, since most share their outer frames.
#pragma once

#include "base/memory.h"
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

int memprof_frame_compare(const struct memprof_frame *a, const struct memprof_frame *b);

// These two give the number of the stack, or 0 when memory runs out.
uint32_t memprof_stacks_push(struct memprof_stacks *stacks, uint32_t callers,
                             const struct memprof_frame *frame);
// `frames` has the innermost first, and is not empty.
uint32_t memprof_stacks_add(struct memprof_stacks *stacks, const struct memprof_frame *frames,
                            size_t len);

// These two return an array from old numbers to new ones, to be freed; NULL when memory runs out.
uint32_t *memprof_stacks_import(struct memprof_stacks *stacks, const struct memprof_stacks *from);
// Numbers the stacks by their contents, whatever order they were added in.
uint32_t *memprof_stacks_sort(struct memprof_stacks *stacks);

void memprof_stacks_free(struct memprof_stacks *stacks);
