// ELF files: symbols, the block address map, pseudo-probes, line tables, counter descriptions
// and the coverage mapping.
#include "binary/block_map.h"
#include "binary/counter_probes.h"
#include "binary/symbolizer.h"
#include "coverage/mapping/starts.h"
#include "perf/probe_claims.h"
#include "support/harness.h"

enum {
	MAX_LOOKUPS = 8
};

static void read_block_map(struct binary *binary)
{
	AUTO(block_map_free) struct block_map map = { 0 };

	if (!succeeded(block_map_read(binary, &map)))
		return;
	FOR_EACH(function, &map.functions)
		must_hold(function->first_block + function->block_count <= map.blocks.len,
		          "a function's blocks exist");
	FOR_EACH(block, &map.blocks)
		must_hold(block->first_successor + block->successor_count <= map.successors.len,
		          "a block's successors exist");
}

static void read_pseudo_probes(struct binary *binary, const struct binary_symbols *functions)
{
	AUTO(pseudo_probes_free) struct pseudo_probes probes = { 0 };

	if (!succeeded(pseudo_probes_read(binary, functions, &probes)) ||
	    !succeeded(probe_claims_settle(&probes, functions, binary)))
		return;
	FOR_EACH(probe, &probes)
		must_hold(probe->owner < probes.owners.len, "a probe has an owner");
	for (size_t i = 0; i < probes.owners.len; i++)
		must_hold(probes.owners.items[i].caller <= i, "callers come first");
}

static void read_lines(struct binary *binary, const struct binary_symbols *functions)
{
	AUTO(symbolizer_free) struct symbolizer *symbolizer = NULL;

	if (!succeeded(symbolizer_new(binary, &symbolizer)))
		return;
	for (size_t i = 0; i < min_u64(functions->len, MAX_LOOKUPS); i++) {
		const struct binary_symbol *function = &functions->items[i];
		struct inline_stack stack;
		if (!succeeded(symbolizer_lookup(symbolizer, function->address + function->size / 2,
		                                 &stack)))
			return;
		FOR_EACH(frame, &stack) {
			must_hold(frame->function && stack.unit, "a frame has names");
			symbolizer_hash_definition(symbolizer, frame);
		}
	}
}

static struct pgokit_error *check_counters(void *context, const struct counter_probe *probe)
{
	(void)context;
	must_hold(!probe->is_complete || probe->name, "a complete description has a name");
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = as_file((struct str){ (const char *)data, size });
	AUTO(binary_close) struct binary *binary = NULL;
	AUTO(function_starts_free) struct function_starts starts = { 0 };
	AUTO_FREE struct binary_symbols functions = { 0 }, variables = { 0 };

	if (!succeeded(binary_open_object(path, &binary)) ||
	    !succeeded(binary_read_symbols(binary, &functions, &variables)))
		return 0;
	read_block_map(binary);
	if (binary->is_object)
		return 0;
	read_pseudo_probes(binary, &functions);
	read_lines(binary, &functions);
	succeeded(binary_visit_probes(binary, true, check_counters, NULL));
	succeeded(function_starts_read(path, &starts));
	return 0;
}
