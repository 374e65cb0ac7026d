#include "apply/counters/annotate.h"

#include "apply/counters/solve.h"
#include "apply/counters/values.h"
#include "base/numbers.h"
#include "ir/attributes.h"
#include "ir/metadata.h"
#include "ir/profile/frequency.h"
#include "ir/profile/value_records.h"
#include "ir/profile/weights.h"
#include "ir/values.h"

// The entry count, largest block count and sum of block counts of one function. All are 0 if the
// function never ran.
struct totals {
	uint64_t entry, largest;
	double sum;
};

struct annotator {
	struct ir_module *ir;
	const struct counter_matches *matches;
	struct value_writer values;
	const struct summary *summary;
	struct totals *totals; // for each match
	struct ir_cfg cfg;
};

static void annotator_free(struct annotator *annotator)
{
	value_writer_free(&annotator->values);
	free(annotator->totals);
	ir_cfg_free(&annotator->cfg);
}

static bool has_counts(const struct counter_match *match)
{
	return match->outcome == COUNTERS_MATCHED && !instr_record_is_pseudo(match->record) &&
	       instr_record_max(match->record) != 0;
}

// A select's counter says how often its condition was true, and the rest of its block's count is
// the false weight. If the counter exceeds the block's count, the block's count is raised to match.
static struct pgokit_error *weigh_selects(const struct annotator *annotator,
                                          const struct counter_match *match, uint64_t *blocks)
{
	struct pgokit_error *err = NULL;

	for (size_t i = 0; i < match->layout.counters.len && !err; i++) {
		const struct ir_counter *counter = &match->layout.counters.items[i];
		if (!counter->select)
			continue;
		uint64_t *total = &blocks[ir_cfg_block_index(&annotator->cfg, counter->block)];
		uint64_t first = match->record->counters[i];
		*total = max_u64(*total, first);
		if (*total)
			err = ir_set_weights(annotator->ir, counter->select,
			                     (uint64_t[]){ first, *total - first }, 2);
	}
	return err;
}

static struct pgokit_error *weigh_branches(const struct annotator *annotator, LLVMValueRef function,
                                           const struct solved_counts *counts)
{
	struct pgokit_error *err = NULL;
	bool has_dead_end = false;

	for (size_t i = 0; i < annotator->cfg.blocks.len && !err; i++) {
		const struct ir_block *block = &annotator->cfg.blocks.items[i];
		const uint64_t *edges = &counts->edges[block->first_edge];
		bool was_left = false;
		if (!counts->blocks[i] || !ir_takes_branch_weights(block->terminator))
			continue;
		for (size_t edge = 0; edge < block->edge_count; edge++)
			was_left |= edges[edge] != 0;
		if (was_left)
			err = ir_set_weights(annotator->ir, block->terminator, edges,
			                     block->edge_count);
		else
			has_dead_end = true;
	}
	if (has_dead_end)
		warning(annotator->ir->warnings,
		        "%s: %s: a branch gets no weights, as its block was entered but never left",
		        annotator->ir->path, ir_name(function).data);
	return err;
}

static struct pgokit_error *weigh_loop_headers(const struct annotator *annotator,
                                               const struct counter_match *match,
                                               const uint64_t *blocks)
{
	const struct ir_module *ir = annotator->ir;
	const struct ir_cfg *cfg = &annotator->cfg;
	AUTO_FREE bool *is_header = mem_array(cfg->blocks.len, sizeof(bool));

	if (!is_header)
		return error_no_memory();
	FOR_EACH(header, &match->loop_headers)
		is_header[ir_cfg_block_index(cfg, *header)] = true;
	// Tail duplication copies an indirectbr into its predecessors, which can create irreducible
	// loops. So the targets of an indirectbr get header weights too.
	FOR_EACH(edge, &cfg->edges)
		is_header[edge->to] |= ir_is_computed_jump(&cfg->blocks.items[edge->from]);
	for (size_t i = 0; i < cfg->blocks.len; i++)
		if (is_header[i])
			ir_attach(ir, cfg->blocks.items[i].terminator, "irr_loop",
			          IR_NODE(ir, ir_text(ir, "loop_header_weight"),
			                  ir_i64(ir, blocks[i])));
	return NULL;
}

// A function in which any block ran must have been entered at least once.
static uint64_t entry_count(const struct totals *totals)
{
	return totals->largest ? max_u64(totals->entry, 1) : 0;
}

static struct pgokit_error *annotate_function(struct annotator *annotator,
                                              const struct counter_match *match,
                                              struct totals *totals)
{
	AUTO(solved_counts_free) struct solved_counts counts = { 0 };
	LLVMValueRef function = match->layout.function;
	struct pgokit_error *err;

	if ((err = ir_cfg_build(&annotator->cfg, function)) ||
	    (err = counter_solve(&annotator->cfg, &match->layout, match->record->counters,
	                         &counts)) ||
	    (err = weigh_selects(annotator, match, counts.blocks)) ||
	    (err = weigh_branches(annotator, function, &counts)) ||
	    (err = weigh_loop_headers(annotator, match, counts.blocks)))
		return err;
	totals->entry = counts.blocks[0];
	for (size_t i = 0; i < annotator->cfg.blocks.len; i++) {
		totals->largest = max_u64(totals->largest, counts.blocks[i]);
		totals->sum += (double)counts.blocks[i];
	}
	if ((err = ir_set_entry_count(annotator->ir, function, entry_count(totals), NULL, 0)))
		return err;
	return value_writer_write(&annotator->values, match);
}

// The optimiser derives block counts from the entry count and the branch weights. If the measured
// counts do not conserve flow, the derived counts come out too high or too low. This scales each
// entry count so that the derived counts add up to the measured sum, as LLVM's fixFuncEntryCount()
// does.
static struct pgokit_error *correct_entry_counts(const struct annotator *annotator)
{
	const struct counter_matches *matches = annotator->matches;
	AUTO_FREE struct ir_estimate *estimates = mem_array(matches->len, sizeof(*estimates));
	size_t len = 0;

	if (!estimates)
		return error_no_memory();
	for (size_t i = 0; i < matches->len; i++)
		if (annotator->totals[i].largest)
			estimates[len++].function = matches->items[i].layout.function;
	struct pgokit_error *err = ir_estimate_totals(annotator->ir, estimates, len);

	const struct ir_estimate *next = estimates;
	for (size_t i = 0; i < matches->len && !err; i++) {
		const struct totals *totals = &annotator->totals[i];
		if (!totals->largest)
			continue;
		const struct ir_estimate *estimate = next++;
		if (estimate->total == 0)
			continue;
		double scale = totals->sum / estimate->total;
		if (scale > 0.999 && scale < 1.001)
			continue;
		double scaled = (double)totals->entry * scale + 0.5;
		uint64_t count = scaled < 0x1p64 ? (uint64_t)scaled : INSTR_MAX_COUNT;
		err = ir_set_entry_count(annotator->ir, estimate->function, max_u64(count, 1), NULL,
		                         0);
	}
	return err;
}

static void mark_cold(const struct ir_module *ir, LLVMValueRef function)
{
	if (ir_has_attribute(function, "hot"))
		warning(ir->warnings,
		        "%s: %s is declared hot, but is cold in the profile; it stays hot",
		        ir->path, ir_name(function).data);
	else
		ir_add_attribute(ir, function, "cold");
}

static struct pgokit_error *mark_temperature(const struct annotator *annotator,
                                             const struct counter_match *match,
                                             const struct totals *totals)
{
	const struct summary *summary = annotator->summary;
	LLVMValueRef function = match->layout.function;

	if (instr_record_is_pseudo(match->record)) {
		ir_remove_attribute(function, "cold");
		if (match->record->counters[0] == INSTR_PSEUDO_HOT)
			ir_add_attribute(annotator->ir, function, "hot");
	} else if (!has_counts(match)) {
		// A profile in which nothing ran says nothing about what is cold.
		if (summary->max_function_count)
			mark_cold(annotator->ir, function);
		return ir_set_entry_count(annotator->ir, function, 0, NULL, 0);
	} else if (entry_count(totals) >= summary_threshold(summary, SUMMARY_HOT_CUTOFF)) {
		ir_add_attribute(annotator->ir, function, "inlinehint");
	} else if (totals->largest <= summary_threshold(summary, SUMMARY_COLD_CUTOFF)) {
		mark_cold(annotator->ir, function);
	}
	return NULL;
}

struct pgokit_error *counter_annotate(struct ir_module *ir, const struct summary *summary,
                                      const struct counter_matches *matches,
                                      const size_t value_limits[VALUE_KIND_COUNT])
{
	AUTO(annotator_free) struct annotator annotator = { .ir = ir,
		                                            .matches = matches,
		                                            .summary = summary };
	struct pgokit_error *err;

	if (!(annotator.totals = mem_array(matches->len, sizeof(*annotator.totals))))
		return error_no_memory();
	if ((err = value_writer_init(&annotator.values, ir, matches, value_limits)))
		return err;
	for (size_t i = 0; i < matches->len; i++)
		if (has_counts(&matches->items[i]) &&
		    (err = annotate_function(&annotator, &matches->items[i], &annotator.totals[i])))
			return err;
	if ((err = correct_entry_counts(&annotator)) ||
	    (err = ir_set_summary(ir, IR_SUMMARY_COUNTERS, summary)))
		return err;

	// The hot and cold attributes are set last, because a call to a cold function changes the
	// block frequencies that LLVM estimates for the caller.
	for (size_t i = 0; i < matches->len && !err; i++) {
		const struct counter_match *match = &matches->items[i];
		if (match->outcome == COUNTERS_MATCHED)
			err = mark_temperature(&annotator, match, &annotator.totals[i]);
		else if (match->outcome == COUNTERS_HASH_MISMATCH)
			err = ir_annotate(ir, match->layout.function, "instr_prof_hash_mismatch");
	}
	return err;
}
