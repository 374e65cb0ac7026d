// Carries out the inlining decisions, in rounds. Each round inlines one level of calls into every
// active function.
//
// The decisions assume that a callee is inlined with its original body. So a function becomes
// active only once it has been inlined everywhere that it is going to be. For example, if main
// inlines f and f inlines g, then f is left alone until main is finished.
#include "apply/samples/contexts.h"
#include "ir/inlining/inliner.h"
#include "ir/instructions.h"

struct inlining {
	struct sample_matcher *matcher;
	struct ir_inliner inliner;
	struct table by_call; // finds decisions by a hash of a call's label and inline stack
	size_t *waiting_for;  // by unit: how many calls to it have yet to be inlined
	VECTOR(struct sample_unit *) active;
};

static size_t label_of(const struct sample_matcher *matcher, const struct sample_decision *decision)
{
	return (size_t)(decision->site->cost - matcher->costs.items) + 1;
}

static size_t *waiting_for(const struct inlining *inlining, const struct sample_unit *unit)
{
	return &inlining->waiting_for[unit - inlining->matcher->units];
}

// Labels each call that is to be inlined, and indexes its decision under the inline stack that the
// call will have once the calls around it have been inlined. Also activates the functions that wait
// for nothing.
static bool index_decisions(struct inlining *inlining)
{
	struct sample_matcher *matcher = inlining->matcher;
	struct sample_decision *decisions = matcher->decisions.items;

	FOR_EACH(decision, &matcher->decisions) {
		if (!sample_is_inlined(decision->verdict))
			continue;
		uint64_t hash =
			ir_hash_stack(label_of(matcher, decision), decision->site->location);
		for (size_t at = decision->parent; at != SAMPLE_NO_DECISION;
		     at = decisions[at].parent)
			hash = ir_hash_stack(hash, decisions[at].site->location);
		if (!table_add(&inlining->by_call, hash, decision))
			return false;
		ir_inliner_label(&inlining->inliner, decision->site->call,
		                 label_of(matcher, decision));
		++*waiting_for(inlining, decision->site->unit);
	}
	for (size_t i = 0; i < matcher->matches->len; i++)
		if (matcher->units[i].calls_to_inline && !inlining->waiting_for[i] &&
		    !VECTOR_PUSH(&inlining->active, &matcher->units[i]))
			return false;
	return true;
}

// Finds a decision to inline this call whose `was_tried` is as given. Calls that come from one
// macro expansion can share a location, so a hash can have several decisions.
static struct sample_decision *find_decision(struct inlining *inlining, LLVMValueRef call,
                                             size_t label, bool was_tried)
{
	struct table_search search = table_search(ir_hash_stack(label, ir_location(call)));

	for (struct sample_decision *decision;
	     (decision = table_next(&inlining->by_call, &search));)
		if (decision->was_tried == was_tried && sample_is_inlined(decision->verdict))
			return decision;
	return NULL;
}

// Chooses the function's calls for the next round, and returns whether there are any. A call that
// is left over from the previous round is one that LLVM could not inline, so its decision becomes a
// refusal.
static bool choose_calls(struct inlining *inlining, struct sample_unit *unit)
{
	bool any = false;

	for (LLVMValueRef at = NULL; (at = ir_next_in_function(unit->match->function, at));) {
		size_t label = ir_is_real_call(at) ? ir_inliner_label_of(at) : 0;

		if (!label)
			continue;
		bool was_left = ir_inliner_take_back(at);
		struct sample_decision *decision = find_decision(inlining, at, label, was_left);
		if (!decision)
			continue;
		if (was_left) {
			decision->verdict = SAMPLE_REFUSED;
			decision->reason = "LLVM cannot inline the callee here";
			unit->match->inlined_calls--;
			unit->has_late_contexts = true;
			if (decision->context)
				sample_unplace(decision->context);
			continue;
		}
		any = decision->was_tried = true;
		unit->match->inlined_calls++;
		ir_inliner_choose(&inlining->inliner, at);
	}
	return any;
}

// Releases the callees of a function that has nothing more to inline, and activates those that no
// other caller still needs.
static bool finish(struct inlining *inlining, struct sample_unit *unit)
{
	struct sample_decision *decisions =
		&inlining->matcher->decisions.items[unit->first_decision];

	for (size_t i = 0; i < unit->decision_count; i++) {
		struct sample_unit *callee = decisions[i].site->unit;

		if (!decisions[i].was_tried && !sample_is_inlined(decisions[i].verdict))
			continue;
		if (!--*waiting_for(inlining, callee) && callee->calls_to_inline &&
		    !VECTOR_PUSH(&inlining->active, callee))
			return false;
	}
	return true;
}

static struct pgokit_error *run_rounds(struct inlining *inlining)
{
	struct pgokit_error *err;

	if (!index_decisions(inlining))
		return error_no_memory();
	while (inlining->active.len) {
		size_t kept = 0;

		// finish() can append functions to the list, and those start in this same round.
		for (size_t i = 0; i < inlining->active.len; i++) {
			struct sample_unit *unit = inlining->active.items[i];

			if (choose_calls(inlining, unit))
				inlining->active.items[kept++] = unit;
			else if (!finish(inlining, unit))
				return error_no_memory();
		}
		inlining->active.len = kept;
		if (kept && (err = ir_inliner_run(&inlining->inliner)))
			return err;
	}
	return NULL;
}

struct pgokit_error *sample_inline(struct sample_matcher *matcher)
{
	AUTO_FREE size_t *waiting = mem_array(matcher->matches->len, sizeof(*waiting));
	struct inlining inlining = { .matcher = matcher, .waiting_for = waiting };

	if (!waiting)
		return error_no_memory();
	if (!matcher->costs.len)
		return NULL;
	struct pgokit_error *err = ir_inliner_begin(&inlining.inliner, matcher->ir);
	if (!err)
		err = run_rounds(&inlining);
	ir_inliner_end(&inlining.inliner);
	table_free(&inlining.by_call);
	free((void *)inlining.active.items);

	// Where LLVM could not inline a call, its context must be moved to the callee after all.
	for (size_t i = 0; !err && i < matcher->matches->len; i++)
		if (matcher->units[i].has_late_contexts &&
		    !sample_settle(matcher, &matcher->units[i]))
			err = error_no_memory();
	return err;
}
