// What `show` prints for a raw file.
#include <inttypes.h>

#include "format/yaml_writer.h"
#include "memprof/raw/raw.h"
#include "memprof/stack_printer.h"
#include "memprof/yaml.h"

struct listing {
	const struct memprof_raw *raw;
	const struct memprof_raw_origins *origins;
	const struct memprof_profile *profile;
	struct stack_printer *stacks;
	struct buffer *out;
};

static void list_segment(const struct memprof_segment *segment, struct buffer *out)
{
	buffer_text(out, "  -\n    BuildId: ");
	if (!segment->build_id.len)
		buffer_text(out, "<None>");
	buffer_hex(out, segment->build_id);
	buffer_printf(out,
	              "\n    Start: 0x%" PRIX64 "\n    End: 0x%" PRIX64 "\n    Offset: 0x%" PRIX64
	              "\n",
	              segment->start, segment->end, segment->module_base);
}

static void list_frame(const void *names, const struct memprof_frame *frame, struct buffer *out)
{
	const struct name *name = name_pool_find_hash(names, frame->function);

	buffer_printf(out, "      -\n        Function: %" PRIu64 "\n        SymbolName: ",
	              frame->function);
	yaml_write_text(out, name ? name_str(name) : str_from(""));
	buffer_printf(out,
	              "\n        LineOffset: %" PRIu32 "\n        Column: %" PRIu32
	              "\n        Inline: %d\n",
	              frame->line_offset, frame->column, frame->is_inline);
}

static void list_allocation(const struct listing *listing,
                            const struct memprof_allocation *allocation)
{
	size_t context = listing->origins->contexts.items[allocation->position];
	const uint64_t *histogram = listing->raw->contexts.items[context].histogram;
	const uint64_t *values = allocation->info.values;
	struct buffer *out = listing->out;

	buffer_text(out, "    -\n      Callstack:\n");
	stack_printer_write(listing->stacks, allocation->stack, "", out);
	buffer_text(out, "      MemInfoBlock:\n");
	for (unsigned field = 0; field < MEMPROF_FIELD_COUNT; field++) {
		buffer_text(out, "        ");
		buffer_text(out, memprof_field_names[field]);
		buffer_text(out, ": ");
		buffer_decimal(out, values[field]);
		buffer_char(out, '\n');
	}
	if (!values[MEMPROF_HISTOGRAM_SIZE])
		return;
	buffer_text(out, "        AccessHistogramValues:");
	for (size_t i = 0; i < values[MEMPROF_HISTOGRAM_SIZE]; i++) {
		buffer_char(out, ' ');
		buffer_decimal(out, histogram[i]);
	}
	buffer_char(out, '\n');
}

static void list_header(const struct listing *listing)
{
	size_t segments = 0, allocating_functions = 0;

	FOR_EACH(process, &listing->raw->processes)
		segments += process->len;
	FOR_EACH(function, &listing->profile->functions)
		allocating_functions += function->allocations.len != 0;
	buffer_printf(listing->out,
	              "MemprofProfile:\n"
	              "  Summary:\n"
	              "    Version: %" PRIu32 "\n"
	              "    NumSegments: %zu\n"
	              "    NumMibInfo: %zu\n"
	              "    NumAllocFunctions: %zu\n"
	              "    NumStackOffsets: %zu\n"
	              "  Segments:\n",
	              listing->raw->version, segments, listing->profile->allocations.len,
	              allocating_functions, listing->origins->resolved_contexts);
	FOR_EACH(process, &listing->raw->processes)
		FOR_EACH(segment, process)
			list_segment(segment, listing->out);
}

struct pgokit_error *memprof_raw_list(const struct memprof_raw *raw,
                                      const struct memprof_raw_origins *origins,
                                      const struct memprof_profile *profile,
                                      const struct name_pool *names, struct buffer *out)
{
	AUTO(stack_printer_free) struct stack_printer stacks = { .stacks = &profile->stacks,
		                                                 .write_frame = list_frame,
		                                                 .context = names };
	struct listing listing = { raw, origins, profile, &stacks, out };
	struct memprof_summary summary;
	struct pgokit_error *err = memprof_summarize(profile, &summary);

	if (err)
		return err;
	memprof_yaml_write_summary(profile, &summary, out);
	list_header(&listing);
	buffer_text(out, "  Records:\n");
	FOR_EACH(function, &profile->functions) {
		buffer_printf(out, "  -\n    FunctionGUID: %" PRIu64 "\n", function->guid);
		if (function->allocations.len)
			buffer_text(out, "    AllocSites:\n");
		FOR_EACH(allocation, &function->allocations) {
			list_allocation(&listing, allocation);
			buffer_checkpoint(out);
		}
		if (function->calls.len)
			buffer_text(out, "    CallSites:\n");
		FOR_EACH(call, &function->calls)
			stack_printer_write(&stacks, call->stack, "    -\n", out);
		buffer_checkpoint(out);
	}
	return NULL;
}
