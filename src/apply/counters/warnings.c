#include "apply/counters/warnings.h"

#include <inttypes.h>

#include "ir/values.h"

static const char *const reasons[] = {
	[COUNTERS_HASH_MISMATCH] = "function control flow change detected (hash mismatch)",
	[COUNTERS_COUNT_MISMATCH] = "the profile has a different number of counters",
	[COUNTERS_UNCOUNTABLE] = "LLVM does not instrument a function like this",
};

static void warn_of_function(const struct ir_module *ir, const struct counter_match *match)
{
	LLVMValueRef function = match->layout.function;

	if (match->outcome >= ARRAY_LEN(reasons) || !reasons[match->outcome])
		return;
	// Each file has its own copy of an inline function, and only the copy that the linker kept
	// was profiled. A mismatch in the other copies is expected.
	if (match->outcome == COUNTERS_HASH_MISMATCH && ir_is_mergeable(function))
		return;
	warning(ir->warnings, "%s: %s: %s; counts of up to %" PRIu64 " are not used", ir->path,
	        ir_name(function).data, reasons[match->outcome], instr_record_max(match->record));
}

void warn_of_matches(const struct ir_module *ir, const struct counter_matches *matches)
{
	struct str source = ir_module_source(ir);
	size_t moved = 0;

	FOR_EACH(match, matches) {
		warn_of_function(ir, match);
		moved += match->by_other_path && (match->outcome == COUNTERS_MATCHED ||
		                                  match->outcome == COUNTERS_AMBIGUOUS);
	}
	if (!moved)
		return;
	const char *plural = moved == 1 ? "" : "s";
	if (matches->rival_source.len)
		warning(ir->warnings,
		        "%s: no counts for %zu static function%s: '%.*s' could be the profile's "
		        "'%.*s' "
		        "or its '%.*s'; spell the path as the profiled build did",
		        ir->path, moved, plural, STR_ARGS(source), STR_ARGS(matches->other_source),
		        STR_ARGS(matches->rival_source));
	else
		warning(ir->warnings,
		        "%s: matched %zu static function%s by taking the profile's '%.*s' for "
		        "'%.*s'",
		        ir->path, moved, plural, STR_ARGS(matches->other_source), STR_ARGS(source));
}

void warn_of_poor_fit(const struct ir_module *ir, const struct counter_matches *matches,
                      bool was_prepared)
{
	size_t absent = 0, changed = 0;

	FOR_EACH(match, matches) {
		absent += match->outcome == COUNTERS_ABSENT;
		changed += match->outcome == COUNTERS_HASH_MISMATCH &&
		           !ir_is_mergeable(match->layout.function);
	}
	if (absent && absent == matches->len)
		warning(ir->warnings, "%s: the profile has none of this module's functions",
		        ir->path);
	if (changed && !was_prepared)
		warning(ir->warnings,
		        "%s: clang counts after its early passes; if this is the front end's "
		        "output, add "
		        "--prepare with the profiled build's level, such as --prepare=O2",
		        ir->path);
}
