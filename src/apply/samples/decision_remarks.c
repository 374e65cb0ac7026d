// Writes the remarks that say which calls were inlined, and why the others were not.
#include <inttypes.h>

#include "apply/samples/contexts.h"

#define PASS "sample-profile-inline"

// Appends the call site's inline stack, innermost frame first, as in "f:6 @ main:0.2".
static void add_call_chain(struct sample_matcher *matcher, struct remark remark, size_t index)
{
	const char *separator = " at callsite ";

	for (; index != SAMPLE_NO_DECISION; index = matcher->decisions.items[index].parent) {
		for (LLVMMetadataRef at = matcher->decisions.items[index].site->location; at;
		     at = ir_inlined_at(at)) {
			const struct ir_scope *scope = ir_location_scope(&matcher->scopes, at);
			uint32_t discriminator = ir_base_discriminator(
				scope->discriminator,
				matcher->profile->flags & SAMPLE_FS_DISCRIMINATORS);

			remark_words(remark, separator);
			remark_value(remark, "String", scope->name);
			remark_words(remark, ":");
			remark_number(remark, "Line", ir_line_offset(&matcher->scopes, at));
			if (remark.clang)
				buffer_printf(remark.clang, ":%" PRIu32,
				              ir_location_place(at).column);
			if (discriminator) {
				remark_words(remark, ".");
				remark_number(remark, "Disc", discriminator);
			}
			separator = " @ ";
		}
	}
	remark_clang_words(remark, ";");
}

static void add_reason(const struct sample_matcher *matcher, struct remark remark,
                       const struct sample_decision *decision)
{
	if (decision->verdict == SAMPLE_REFUSED) {
		remark_words(remark, ": ");
		remark_value(remark, "Reason", str_from(decision->reason));
		return;
	}
	if (decision->verdict == SAMPLE_TOO_COSTLY) {
		remark_words(remark, " because too costly to inline ");
	} else {
		remark_words(remark, " to match profiling context");
		remark_words(remark, " with ");
	}
	if (decision->verdict == SAMPLE_INLINE_HOT || decision->verdict == SAMPLE_TOO_COSTLY) {
		remark_words(remark, "(cost=");
		remark_signed(remark, "Cost", decision->cost);
		remark_words(remark, ", threshold=");
		remark_signed(remark, "Threshold", matcher->options->inline_threshold);
		remark_words(remark, ")");
		return;
	}
	remark_words(remark, "(cost=always)");
	remark_words(remark, ": ");
	remark_value(remark, "Reason",
	             str_from(decision->verdict == SAMPLE_INLINE_ALWAYS ? "always inline attribute"
	                                                                : "preinliner"));
}

static void remark_decision(struct sample_matcher *matcher, LLVMValueRef caller, size_t index)
{
	static const char *const names[] = {
		[SAMPLE_INLINE_HOT] = "Inlined",
		[SAMPLE_INLINE_ALWAYS] = "AlwaysInline",
		[SAMPLE_INLINE_PREDECIDED] = "AlwaysInline",
		[SAMPLE_TOO_COSTLY] = "TooCostly",
		[SAMPLE_REFUSED] = "NotInlined",
	};
	const struct sample_decision *decision = &matcher->decisions.items[index];
	bool inlined = sample_is_inlined(decision->verdict);
	struct remark remark =
		remark_begin(&matcher->options->remarks, inlined ? REMARK_PASSED : REMARK_MISSED,
	                     PASS, names[decision->verdict], caller, decision->site->location);

	remark_clang_words(remark, "'");
	if (decision->site->callee)
		remark_function(remark, "Callee", decision->site->callee);
	else
		remark_value(remark, "Callee", name_str(decision->context->name));
	remark_clang_words(remark, "'");
	remark_words(remark, inlined ? " inlined into " : " not inlined into ");
	remark_clang_words(remark, "'");
	remark_function(remark, "Caller", caller);
	remark_clang_words(remark, "'");
	add_reason(matcher, remark, decision);
	add_call_chain(matcher, remark, index);
	remark_end(remark);
}

// Whether the call ever appeared in the caller. It may not have, because inlining drops code that
// it proves dead, and because the call that would have brought it in can fail to be inlined.
static bool reached_caller(const struct sample_matcher *matcher,
                           const struct sample_decision *decision)
{
	if (sample_is_inlined(decision->verdict))
		return decision->was_tried;
	if (decision->parent == SAMPLE_NO_DECISION)
		return true;
	const struct sample_decision *parent = &matcher->decisions.items[decision->parent];
	return parent->was_tried && sample_is_inlined(parent->verdict);
}

void sample_remark_decisions(struct sample_matcher *matcher)
{
	if (!remarks_wanted(&matcher->options->remarks))
		return;
	for (size_t i = 0; i < matcher->matches->len; i++) {
		const struct sample_unit *unit = &matcher->units[i];

		for (size_t at = unit->first_decision;
		     at < unit->first_decision + unit->decision_count; at++)
			if (reached_caller(matcher, &matcher->decisions.items[at]))
				remark_decision(matcher, unit->match->function, at);
	}
}
