#include "apply/samples/annotate.h"

#include "flow/flow.h"
#include "ir/cfg.h"
#include "ir/instructions.h"
#include "ir/metadata.h"
#include "ir/profile/value_records.h"
#include "ir/profile/weights.h"
#include "ir/values.h"

enum {
	// Entry counts decide which functions are hot, and a loop at the top of a function inflates
	// the entry block's samples. So that block's count is cheaper to lower than to raise.
	ENTRY_RAISE_COST = 40,
	ENTRY_LOWER_COST = 10,
	// An edge is unlikely if another edge of its branch has over this many times its weight.
	// For comparison, __builtin_expect() gives odds of 2000 to 1.
	UNLIKELY_ODDS = 100,
};

struct annotation {
	struct ir_module *ir;
	const struct sample_annotate_options *options;
	const struct sample_match *match;
	struct ir_cfg cfg;
};

// Gives a cost to the edges that the branch's existing weights, such as those from
// __builtin_expect(), mark as unlikely. Returns false if the branch has no weights.
static bool read_hint(const struct annotation *annotation, const struct ir_block *block,
                      struct flow_edge *edges)
{
	LLVMValueRef node = ir_attachment(annotation->ir, block->terminator, "prof");
	struct str origin;
	// The weights can be preceded by a string that gives their origin, such as "expected".
	unsigned first = ir_operand_string(node, 1, &origin) ? 2 : 1;
	uint64_t weight, largest = 0;

	if (!ir_node_is(node, "branch_weights"))
		return false;
	for (unsigned i = 0; ir_operand_number(node, first + i, &weight); i++)
		largest = max_u64(largest, weight);
	for (unsigned i = 0; i < block->edge_count && ir_operand_number(node, first + i, &weight);
	     i++)
		edges[i].cost = weight < largest / UNLIKELY_ODDS;
	return true;
}

// Fills in the block's outgoing edges. Where the samples leave a choice, flow should avoid unlikely
// edges, so those get a cost. Existing weights decide which they are. Without weights, they are the
// unwind edge of an invoke and edges to blocks that end in `unreachable`.
static void describe_edges(const struct annotation *annotation, const struct ir_block *block,
                           struct flow_edge *edges)
{
	const struct ir_cfg *cfg = &annotation->cfg;

	for (size_t i = 0; i < block->edge_count; i++) {
		struct ir_edge edge = cfg->edges.items[block->first_edge + i];

		edges[i] = (struct flow_edge){ (uint32_t)edge.from, (uint32_t)edge.to, 0 };
	}
	if (block->edge_count < 2 || read_hint(annotation, block, edges))
		return;
	for (size_t i = 0; i < block->edge_count; i++)
		edges[i].cost = (i == 1 && ir_is_invoke(block->terminator)) ||
		                ir_is_unreachable(cfg->blocks.items[edges[i].to].terminator);
}

static struct pgokit_error *infer(const struct annotation *annotation, struct flow_counts *out)
{
	const struct ir_cfg *cfg = &annotation->cfg;
	const struct sample_match *match = annotation->match;
	AUTO_FREE struct flow_block *blocks = mem_array(cfg->blocks.len, sizeof(*blocks));
	AUTO_FREE struct flow_edge *edges = mem_array(cfg->edges.len, sizeof(*edges));

	if (!blocks || !edges)
		return error_no_memory();
	for (size_t i = 0; i < cfg->blocks.len; i++) {
		if (match->blocks[i] != SAMPLE_UNKNOWN_COUNT)
			blocks[i] = flow_measured(match->blocks[i]);
		describe_edges(annotation, &cfg->blocks.items[i],
		               edges + cfg->blocks.items[i].first_edge);
	}
	if (match->blocks[0] != SAMPLE_UNKNOWN_COUNT || match->head)
		blocks[0] = (struct flow_block){
			.count = match->blocks[0] != SAMPLE_UNKNOWN_COUNT ? match->blocks[0]
			                                                  : match->head,
			.raise_cost = ENTRY_RAISE_COST,
			.lower_cost = ENTRY_LOWER_COST,
		};
	return flow_infer(&(struct flow_graph){ blocks, cfg->blocks.len, edges, cfg->edges.len },
	                  out);
}

// Uses the sampled counts without inference. An edge gets the count of its target block, or that of
// its source block if the target has no record.
static struct pgokit_error *take_as_sampled(const struct annotation *annotation,
                                            struct flow_counts *out)
{
	const struct ir_cfg *cfg = &annotation->cfg;
	const uint64_t *sampled = annotation->match->blocks;

	out->blocks = mem_array(cfg->blocks.len + cfg->edges.len, sizeof(*out->blocks));
	if (!out->blocks)
		return error_no_memory();
	out->edges = out->blocks + cfg->blocks.len;
	for (size_t i = 0; i < cfg->blocks.len; i++)
		out->blocks[i] = sampled[i] == SAMPLE_UNKNOWN_COUNT ? 0 : sampled[i];
	for (size_t i = 0; i < cfg->edges.len; i++) {
		struct ir_edge edge = cfg->edges.items[i];

		out->edges[i] =
			out->blocks[sampled[edge.to] == SAMPLE_UNKNOWN_COUNT ? edge.from : edge.to];
	}
	return NULL;
}

static void remark_popular(const struct annotation *annotation, const struct ir_block *block,
                           size_t edge)
{
	const struct ir_cfg *cfg = &annotation->cfg;
	LLVMValueRef first =
		ir_first_real_instruction(cfg->blocks.items[cfg->edges.items[edge].to].ref);
	struct remark remark =
		remark_begin(&annotation->options->remarks, REMARK_PASSED, "sample-profile",
	                     "PopularDest", annotation->match->function, ir_location(first));

	remark_words(remark, "most popular destination for conditional branches at ");
	remark_location(remark, "CondBranchesLoc", ir_location(block->terminator));
	remark_end(remark);
}

static struct pgokit_error *write_branch(const struct annotation *annotation,
                                         const struct ir_block *block, const uint64_t *edges)
{
	size_t best = block->first_edge;

	// In a sample profile, an invoke's weight is how often it is called.
	if (!ir_takes_branch_weights(block->terminator) || ir_is_invoke(block->terminator))
		return NULL;
	for (size_t i = best; i < block->first_edge + block->edge_count; i++)
		if (edges[i] > edges[best])
			best = i;
	if (!edges[best])
		return NULL;
	if (remarks_wanted(&annotation->options->remarks))
		remark_popular(annotation, block, best);
	return ir_set_weights(annotation->ir, block->terminator, edges + block->first_edge,
	                      block->edge_count);
}

static struct pgokit_error *write_calls(const struct ir_module *ir, LLVMBasicBlockRef block,
                                        uint64_t count)
{
	struct pgokit_error *err;

	count = min_u64(count, UINT32_MAX);
	for (LLVMValueRef at = NULL; count && (at = ir_next_instruction(block, at));)
		if (ir_is_real_call(at) && ir_callee(at) &&
		    (err = ir_set_weights(ir, at, &count, 1)))
			return err;
	return NULL;
}

static struct pgokit_error *annotate_function(struct annotation *annotation)
{
	struct ir_module *ir = annotation->ir;
	const struct sample_match *match = annotation->match;
	AUTO(flow_counts_free) struct flow_counts counts = { 0 };
	struct pgokit_error *err = ir_cfg_build(&annotation->cfg, match->function);

	if (!err)
		err = annotation->options->no_inference ? take_as_sampled(annotation, &counts)
		                                        : infer(annotation, &counts);
	if (err)
		return err;
	if (counts.cut_short)
		warning(ir->warnings,
		        "%s: the control flow of %s is too tangled to solve exactly; its counts "
		        "are "
		        "consistent, but may stray from the samples",
		        ir->path, ir_name(match->function).data);
	for (size_t i = 0; i < annotation->cfg.blocks.len; i++) {
		const struct ir_block *block = &annotation->cfg.blocks.items[i];

		if ((err = write_calls(ir, block->ref, counts.blocks[i])) ||
		    (err = write_branch(annotation, block, counts.edges)))
			return err;
	}
	for (size_t i = 0; i < match->indirect_call_count; i++) {
		const struct sample_call_targets *targets = &match->indirect_calls[i];

		if ((err = ir_set_value_records(ir, targets->call, VALUE_CALL_TARGET,
		                                targets->values, targets->len,
		                                annotation->options->max_call_targets)))
			return err;
	}
	// A function with samples did run, so it must not get 0, which would mark it as cold. Nor
	// may it get UINT64_MAX, which means unknown.
	uint64_t entries = counts.blocks[0] ? counts.blocks[0] : max_u64(match->head, 1);
	return ir_set_entry_count(ir, match->function, min_u64(entries, UINT64_MAX - 1),
	                          match->imports, match->import_count);
}

struct pgokit_error *sample_annotate(struct ir_module *ir, const struct sample_matches *matches,
                                     const struct sample_annotate_options *options)
{
	struct annotation annotation = { .ir = ir, .options = options };
	struct pgokit_error *err = ir_set_summary(
		ir, matches->is_partial ? IR_SUMMARY_PARTIAL_SAMPLES : IR_SUMMARY_SAMPLES,
		&matches->summary);

	for (size_t i = 0; !err && i < matches->len; i++) {
		annotation.match = &matches->items[i];
		if (annotation.match->outcome == SAMPLES_MATCHED)
			err = annotate_function(&annotation);
		else if (annotation.match->outcome == SAMPLES_NEVER_RAN)
			err = ir_set_entry_count(ir, annotation.match->function, 0, NULL, 0);
	}
	ir_cfg_free(&annotation.cfg);
	return err;
}
