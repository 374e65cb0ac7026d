#include <inttypes.h>

#include "format/yaml_writer.h"
#include "memprof/stack_printer.h"
#include "memprof/yaml.h"

void memprof_yaml_write_summary(const struct memprof_profile *profile,
                                const struct memprof_summary *summary, struct buffer *out)
{
	buffer_printf(out,
	              "---\n"
	              "# MemProfSummary:\n"
	              "#   Total contexts: %" PRIu64 "\n"
	              "#   Total cold contexts: %" PRIu64 "\n"
	              "#   Total hot contexts: %" PRIu64 "\n"
	              "#   Maximum cold context total size: %" PRIu64 "\n"
	              "#   Maximum warm context total size: %" PRIu64 "\n"
	              "#   Maximum hot context total size: %" PRIu64 "\n",
	              summary->contexts, summary->cold_contexts, summary->hot_contexts,
	              summary->max_cold_size, summary->max_warm_size, summary->max_hot_size);
	if (memprof_has_data_accesses(profile))
		buffer_printf(out,
		              "#   Num hot symbols and string literals: %zu\n"
		              "#   Num known cold symbols: %zu\n"
		              "#   Num known cold string literals: %zu\n",
		              profile->accesses.len, profile->cold_symbols.len,
		              profile->cold_hashes.len);
}

static void write_guid(struct buffer *out, uint64_t guid)
{
	buffer_printf(out, "0x%" PRIx64, guid);
}

static void write_flow_key(struct buffer *out, struct yaml_flow *flow, const char *key)
{
	yaml_flow_item(out, flow);
	buffer_text(out, key);
	buffer_text(out, ": ");
}

static void write_frame(const void *context, const struct memprof_frame *frame, struct buffer *out)
{
	(void)context;
	buffer_text(out, "          - ");
	struct yaml_flow flow = yaml_flow_open(out, '{');
	write_flow_key(out, &flow, "Function");
	write_guid(out, frame->function);
	write_flow_key(out, &flow, "LineOffset");
	buffer_decimal(out, frame->line_offset);
	write_flow_key(out, &flow, "Column");
	buffer_decimal(out, frame->column);
	write_flow_key(out, &flow, "IsInlineFrame");
	buffer_text(out, frame->is_inline ? "true }\n" : "false }\n");
}

static void write_list(struct buffer *out, struct memprof_guids numbers,
                       void (*write_number)(struct buffer *, uint64_t))
{
	struct yaml_flow flow = yaml_flow_open(out, '[');

	FOR_EACH(number, &numbers) {
		yaml_flow_item(out, &flow);
		write_number(out, *number);
	}
	buffer_text(out, " ]\n");
}

static void write_function(const struct memprof_profile *profile, struct stack_printer *stacks,
                           const struct memprof_function *function, struct buffer *out)
{
	yaml_write_key(out, "  - ", "GUID");
	write_guid(out, function->guid);
	buffer_text(out, function->allocations.len ? "\n    AllocSites:\n" : "\n");
	FOR_EACH(allocation, &function->allocations) {
		buffer_text(out, "      - Callstack:\n");
		stack_printer_write(stacks, allocation->stack, "", out);
		buffer_text(out, "        MemInfoBlock:");
		buffer_text(out, profile->schema ? "\n" : "    {}\n");
		for (unsigned field = 0; field < MEMPROF_FIELD_COUNT; field++)
			if (profile->schema >> field & 1)
				yaml_write_number(out, "          ", memprof_field_names[field],
				                  allocation->info.values[field]);
		buffer_checkpoint(out);
	}
	if (function->calls.len)
		buffer_text(out, "    CallSites:\n");
	FOR_EACH(call, &function->calls) {
		buffer_text(out, "      - Frames:\n");
		stack_printer_write(stacks, call->stack, "", out);
		if (call->callees.len) {
			yaml_write_key(out, "        ", "CalleeGuids");
			write_list(out, call->callees, write_guid);
		}
		buffer_checkpoint(out);
	}
}

static void write_name(struct str name, const struct warnings *warnings, struct buffer *out)
{
	size_t start = out->len;

	if (!yaml_write_text(out, name))
		warning(warnings, "the name %.*s is not UTF-8, so YAML cannot hold it exactly",
		        STR_ARGS(str_skip(buffer_contents(out), start)));
	buffer_char(out, '\n');
}

static void write_access(const struct memprof_access *access, const struct warnings *warnings,
                         struct buffer *out)
{
	if (access->symbol.len) {
		yaml_write_key(out, "    - ", "Symbol");
		write_name(access->symbol, warnings, out);
	} else {
		yaml_write_number(out, "    - ", "Hash", access->hash);
	}
	yaml_write_number(out, "      ", "AccessCount", access->count);
	if (access->locations.len)
		buffer_text(out, "      Locations:\n");
	FOR_EACH(location, &access->locations) {
		yaml_write_key(out, "        - ", "FileName");
		write_name(location->file, warnings, out);
		yaml_write_number(out, "          ", "Line", location->line);
	}
	buffer_checkpoint(out);
}

void memprof_yaml_write(const struct memprof_profile *profile, const struct warnings *warnings,
                        struct buffer *out)
{
	AUTO(stack_printer_free) struct stack_printer stacks = { .stacks = &profile->stacks,
		                                                 .write_frame = write_frame };

	buffer_text(out, memprof_is_empty(profile) ? "---\n{}\n" : "---\n");
	if (profile->functions.len)
		buffer_text(out, "HeapProfileRecords:\n");
	FOR_EACH(function, &profile->functions)
		write_function(profile, &stacks, function, out);

	if (memprof_has_data_accesses(profile))
		buffer_text(out, "DataAccessProfiles:\n");
	if (profile->accesses.len)
		buffer_text(out, "  SampledRecords:\n");
	FOR_EACH(access, &profile->accesses)
		write_access(access, warnings, out);
	if (profile->cold_symbols.len)
		buffer_text(out, "  KnownColdSymbols:\n");
	FOR_EACH(symbol, &profile->cold_symbols) {
		buffer_text(out, "    - ");
		write_name(*symbol, warnings, out);
	}
	if (profile->cold_hashes.len) {
		struct memprof_guids hashes = { profile->cold_hashes.items,
			                        profile->cold_hashes.len };
		yaml_write_key(out, "  ", "KnownColdStrHashes");
		write_list(out, hashes, buffer_decimal);
	}
	buffer_text(out, "...\n");
}
