// Turns temporal traces into a balanced partitioning problem (partition.h), as LLVM does.
//
// The first 1, 2, 4, 8... functions of each trace form groups whose members should share pages. For
// example, the trace a, b, c, d gives the groups {a}, {a, b} and {a, b, c, d}.
#include "instr/inspect/order.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "base/threads/pool.h"
#include "instr/inspect/partition.h"

enum {
	FUNCTIONS_PER_PAGE = 32, // Profiles do not hold the sizes of functions.
};

// An item's `rank` is its earliest place in any trace.
struct graph {
	VECTOR(struct partition_item) functions;
	struct table index; // from name hash to position in `functions`
	size_t group_count;
};

static void graph_free(struct graph *graph)
{
	FOR_EACH(function, &graph->functions)
		free(function->groups.items);
	free(graph->functions.items);
	table_free(&graph->index);
}

static struct partition_item *get_function(struct graph *graph, uint64_t hash)
{
	size_t at = graph->functions.len;

	if (!table_get_index(&graph->index, hash, &at) &&
	    (!VECTOR_PUSH(&graph->functions,
	                  (struct partition_item){ .id = hash, .rank = SIZE_MAX }) ||
	     !table_add_index(&graph->index, hash, at)))
		return NULL;
	return &graph->functions.items[at];
}

// Returns the index, among a trace's groups, of the smallest one that contains position `place`.
static uint32_t first_group(size_t place)
{
	return place ? 64 - (uint32_t)__builtin_clzll(place) : 0;
}

static bool add_trace(struct graph *graph, const struct instr_trace *trace)
{
	if (!trace->len)
		return true;
	size_t first = graph->group_count;
	graph->group_count += first_group(trace->len - 1) + 1;
	if (graph->group_count > UINT32_MAX)
		return false;
	for (size_t place = 0; place < trace->len; place++) {
		struct partition_item *function = get_function(graph, trace->name_hashes[place]);
		if (!function)
			return false;
		struct partition_groups *groups = &function->groups;
		function->rank = min_u64(function->rank, place);
		if (groups->len && groups->items[groups->len - 1] >= first)
			continue; // the function appeared earlier in this trace
		for (size_t group = first + first_group(place); group < graph->group_count; group++)
			if (!VECTOR_PUSH(groups, (uint32_t)group))
				return false;
	}
	return true;
}

// Removes the groups that contain more than half of the functions. Such a group cannot fit in one
// half of a bisection, and would only add noise.
static bool drop_large_groups(struct graph *graph)
{
	AUTO_FREE size_t *sizes = mem_array(graph->group_count, sizeof(*sizes));

	if (!sizes)
		return false;
	FOR_EACH(function, &graph->functions)
		FOR_EACH(group, &function->groups)
			sizes[*group]++;
	FOR_EACH(function, &graph->functions) {
		size_t kept = 0;
		FOR_EACH(group, &function->groups)
			if (2 * sizes[*group] <= graph->functions.len)
				function->groups.items[kept++] = *group;
		function->groups.len = kept;
	}
	return true;
}

static int compare_earliest(const void *a, const void *b)
{
	const struct partition_item *x = a, *y = b;

	return x->rank != y->rank ? COMPARE(x->rank, y->rank) : COMPARE(x->id, y->id);
}

static bool order_functions(struct graph *graph, const struct instr_trace *traces, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (!add_trace(graph, &traces[i]))
			return false;
	mem_sort(graph->functions.items, graph->functions.len, sizeof(*graph->functions.items),
	         compare_earliest);
	if (!drop_large_groups(graph) ||
	    !partition_order(graph->functions.items, graph->functions.len, graph->group_count,
	                     pool_processor_count()))
		return false;
	table_clear(&graph->index);
	for (size_t i = 0; i < graph->functions.len; i++)
		if (!table_add_index(&graph->index, graph->functions.items[i].id, i))
			return false;
	return true;
}

// Prints the area under the page fault curve: the sum, over all calls in the traces, of the number
// of distinct pages that the call's trace has touched so far. Lower is better.
static bool print_score(const struct graph *graph, const struct instr_trace *traces, size_t len,
                        struct buffer *out)
{
	AUTO_FREE size_t *last_visitor =
		mem_array(graph->functions.len / FUNCTIONS_PER_PAGE + 1, sizeof(*last_visitor));
	uint64_t area = 0;

	if (!last_visitor)
		return false;
	for (size_t i = 0; i < len; i++) {
		for (size_t place = 0, pages = 0, at; place < traces[i].len; place++) {
			if (!table_get_index(&graph->index, traces[i].name_hashes[place], &at))
				continue;
			pages += last_visitor[at / FUNCTIONS_PER_PAGE] != i + 1;
			last_visitor[at / FUNCTIONS_PER_PAGE] = i + 1;
			area += pages;
		}
	}
	buffer_printf(out, "# Total area under the page fault curve: %e\n", (double)(float)area);
	return true;
}

// A function with internal linkage is named "file;symbol".
static void print_symbol(struct str name, struct buffer *out)
{
	struct str file, symbol;

	if (str_split(name, ';', &file, &symbol) && symbol.len) {
		name = symbol;
		if (file.len) {
			buffer_text(out, "# ");
			buffer_str(out, file);
			buffer_char(out, '\n');
		}
	}
	buffer_str(out, name);
}

struct pgokit_error *instr_order(const struct instr_profile *profile, uint64_t test_traces,
                                 const struct warnings *warnings, struct buffer *out)
{
	AUTO(graph_free) struct graph graph = { 0 };
	AUTO(table_free) struct table symbols = { 0 };
	const struct instr_trace *traces = profile->traces.items;
	struct pgokit_error *err;
	size_t nameless = 0;

	if (test_traces && test_traces >= profile->traces.len)
		return error_new(
			ERROR_USAGE,
			"--num-test-traces must be smaller than the total number of traces: "
			"expected: < %zu, actual: %" PRIu64,
			profile->traces.len, test_traces);
	if (!profile->traces.len)
		warning(warnings, "the profile has no temporal traces; to get them, compile with "
		                  "-fprofile-generate -mllvm -pgo-temporal-instrumentation");
	if ((err = instr_profile_symbols(profile, &symbols)))
		return err;
	size_t training = profile->traces.len - (size_t)test_traces;
	if (!order_functions(&graph, traces, training))
		return error_no_memory();
	buffer_printf(out, "# Ordered %zu functions\n", graph.functions.len);
	if (test_traces && !print_score(&graph, traces + training, (size_t)test_traces, out))
		return error_no_memory();
	buffer_text(out,
	            "# Warning: Mach-O may prefix symbols with \"_\" depending on the linkage "
	            "and this output does not take that into account. Some post-processing may "
	            "be required before passing to the linker via -order_file.\n");
	FOR_EACH(function, &graph.functions) {
		const struct name *name = table_get(&symbols, function->id);
		if (name)
			print_symbol(name_str(name), out);
		nameless += !name;
		buffer_char(out, '\n');
	}
	if (nameless)
		warning(warnings,
		        "%zu of the traced functions have no record, and so no name; their lines "
		        "are empty",
		        nameless);
	return buffer_error(out);
}
