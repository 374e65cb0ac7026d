#include "memprof/stack_printer.h"

enum {
	MOST_KEPT_FRAMES = 1 << 16
};

struct printed_frame {
	struct memprof_frame frame;
	struct buffer text; // empty while the place is unused
};

static bool make_room(struct stack_printer *printer)
{
	size_t capacity = 1;

	while (capacity < min_u64(printer->stacks->nodes.len, MOST_KEPT_FRAMES))
		capacity *= 2;
	if (!(printer->recent = mem_array(capacity, sizeof(*printer->recent))))
		return false;
	printer->capacity = capacity;
	return true;
}

void stack_printer_write(struct stack_printer *printer, uint32_t stack, const char *lead,
                         struct buffer *out)
{
	if (!printer->recent && !make_room(printer)) {
		out->failed = true;
		return;
	}
	for (; stack; stack = memprof_stack(printer->stacks, stack)->callers) {
		const struct memprof_frame *frame = &memprof_stack(printer->stacks, stack)->frame;
		struct printed_frame *kept =
			&printer->recent[memprof_frame_hash(frame) & (printer->capacity - 1)];
		if (!kept->text.len || memprof_frame_compare(&kept->frame, frame)) {
			kept->frame = *frame;
			kept->text.len = 0;
			printer->write_frame(printer->context, frame, &kept->text);
			out->failed |= kept->text.failed;
		}
		if (*lead)
			buffer_text(out, lead);
		buffer_str(out, buffer_contents(&kept->text));
	}
}

void stack_printer_free(struct stack_printer *printer)
{
	for (size_t i = 0; i < printer->capacity; i++)
		buffer_free(&printer->recent[i].text);
	free(printer->recent);
}
