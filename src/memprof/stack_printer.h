// Printing call stacks. A listing repeats the same frames very many times, so the text of recent
// ones is kept.
#pragma once

#include "base/buffer.h"
#include "memprof/stacks.h"

// Set the first members and zero the rest.
struct stack_printer {
	const struct memprof_stacks *stacks;
	// Writes whole lines, which must depend only on the frame.
	void (*write_frame)(const void *context, const struct memprof_frame *frame,
	                    struct buffer *out);
	const void *context;

	struct printed_frame *recent; // by the frame's hash
	size_t capacity;              // a power of two
};

// Writes the frames from the innermost outwards, with `lead` before each.
void stack_printer_write(struct stack_printer *printer, uint32_t stack, const char *lead,
                         struct buffer *out);

void stack_printer_free(struct stack_printer *printer);
