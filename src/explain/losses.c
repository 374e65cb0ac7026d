// Turns the lost counts into a ranked list of losses, each with a description and a fix.
#include "explain/losses.h"

#include <inttypes.h>

#include "explain/findings/symbols.h"
#include "explain/judge.h"
#include "explain/refusals.h"

#define PROFILE_AGAIN "profile the program again"

const struct cause_names cause_names[CAUSE_COUNT] = {
	[CAUSE_CONTROL_FLOW] = { "control-flow-changed", "control flow changed" },
	[CAUSE_PATH] = { "source-path-changed", "source path changed" },
	[CAUSE_RENAMED] = { "symbol-renamed", "symbol renamed" },
	[CAUSE_SHIFTED] = { "lines-shifted", "lines shifted" },
	[CAUSE_GONE] = { "function-gone", "function gone" },
	[CAUSE_NO_DEBUG_INFO] = { "no-debug-info", "no debug information" },
	[CAUSE_WRONG_KIND] = { "wrong-kind", "wrong kind of profile" },
	[CAUSE_WRONG_VERSION] = { "wrong-version", "wrong version of profile" },
	[CAUSE_OTHER_PROGRAM] = { "another-program", "another program" },
};

void describe_moves(const struct subject *subject, struct buffer *out)
{
	const struct line_move *first = NULL;
	size_t moved = 0;

	FOR_EACH(move, &subject->moves)
		if (move->to != REALIGN_UNSURE && !moved++)
			first = move;
	if (first)
		buffer_printf(out, "%zu sampled %s moved, the first by %+d to line %" PRIu32, moved,
		              moved == 1 ? "line has" : "lines have",
		              (int)first->to - (int)first->from,
		              subject->function->line + first->to);
	size_t unsure = subject->moves.len - moved;
	if (unsure)
		buffer_printf(out, "%s%zu %s no certain place", first ? "; " : "", unsure,
		              unsure == 1 ? "line has" : "lines have");
}

void describe_rival(const struct subject *subject, struct buffer *out)
{
	buffer_printf(out, "it may be %.*s, but %.*s fits as well",
	              STR_ARGS(subject->function->name), STR_ARGS(subject->rival));
}

void describe_recovery(const struct subject *subject, struct buffer *out)
{
	const struct stale_match *stale = &subject->stale;

	if (subject->pairing != PAIRING_EXACT)
		buffer_printf(out, "clang takes it for %.*s%s", STR_ARGS(stale->function->name),
		              stale->is_changed ? "; " : "");
	if (stale->is_changed)
		buffer_printf(out,
		              "its control flow has changed, and clang matches %" PRIu32
		              " of its %" PRIu32 " sampled calls",
		              stale->matched_calls, stale->calls);
}

static const char *describe_alias(const struct subject *subject, enum cause cause,
                                  struct buffer *detail)
{
	struct symbol_parts old = symbol_split(name_str(subject->name));
	struct symbol_parts new = symbol_split(subject->function->name);

	if (subject->pairing == PAIRING_AMBIGUOUS) {
		describe_rival(subject, detail);
		return "build as the profiled program was built, or " PROFILE_AGAIN;
	}
	if (cause == CAUSE_PATH) {
		buffer_printf(detail, "the profile has %.*s, but the compiler is given %.*s",
		              STR_ARGS(old.path), STR_ARGS(new.path));
		return "spell the path as the profiled build did, or use --repair";
	}
	buffer_printf(detail, "the profile has %.*s, but the compiler looks for %.*s",
	              STR_ARGS(name_str(subject->name)), STR_ARGS(subject->function->name));
	if (subject->is_paired_by_calls && !symbol_stems_are_equal(old.symbol, new.symbol)) {
		buffer_text(detail, ", which has the same control flow and calls");
		return "use --repair";
	}
	if (symbol_is_rust(new.symbol))
		return "keep the crate's version, features and -C metadata the same, or use "
		       "--repair";
	if (str_contains(old.symbol, ".__uniq.") || str_contains(new.symbol, ".__uniq."))
		return "use -funique-internal-linkage-names and the same source paths in both "
		       "builds, or use --repair";
	return "use --repair";
}

static const char *describe_missing_lines(const struct subject *subject, bool is_rust,
                                          struct buffer *detail)
{
	if (subject->is_unmangled || subject->needs_discriminators) {
		buffer_text(detail,
		            subject->is_unmangled
		                    ? "the profiled build had no linkage name for it"
		                    : "the profiled build had no discriminators, which tell "
		                      "the parts of a line apart");
		return is_rust ? "profile a build made with -Zdebug-info-for-profiling"
		               : "profile a build made with -fdebug-info-for-profiling";
	}
	if (subject->function->lacks_linkage_name) {
		buffer_text(detail, "without a linkage name, it is not recognised once inlined");
		return is_rust ? "compile with -Cdebuginfo=1 -Zdebug-info-for-profiling"
		               : "compile with -fdebug-info-for-profiling";
	}
	buffer_text(detail, "its code has no line numbers");
	return is_rust ? "compile with -Cdebuginfo=1, or with debug = 1 in Cargo's profile"
	               : "compile with -gline-tables-only, and without the nodebug attribute";
}

static const char *describe_changed_flow(const struct subject *subject, bool is_rust,
                                         struct buffer *detail)
{
	if (subject->stale.recovered)
		buffer_text(detail, "clang's stale matching finds no place for these samples");
	else
		buffer_text(detail, subject->missed ? "it has no such code where the samples are"
		                                    : "its hash is not the one in the profile");
	return is_rust ? PROFILE_AGAIN ", with the same source, features, Cargo profile and rustc"
	               : PROFILE_AGAIN ", with the same source, macros, -O level and compiler";
}

// Appends a description of the loss to `detail`, and returns the suggested fix.
static const char *describe(const struct findings *findings, const struct subject *subject,
                            enum cause cause, struct buffer *detail)
{
	const struct code_unit *unit = subject->function
	                                       ? code_unit_of(findings->code, subject->function)
	                                       : findings->code->units.items;
	bool is_rust = unit->use.compiler == COMPILER_RUSTC;

	switch (cause) {
	case CAUSE_PATH:
	case CAUSE_RENAMED:
		return describe_alias(subject, cause, detail);
	case CAUSE_SHIFTED:
		describe_moves(subject, detail);
		return subject_is_realigned(subject) ? "use --repair, or " PROFILE_AGAIN
		                                     : PROFILE_AGAIN;
	case CAUSE_NO_DEBUG_INFO:
		return describe_missing_lines(subject, is_rust, detail);
	case CAUSE_WRONG_VERSION:
		buffer_text(detail, "clang 22 changed how the front end hashes functions");
		return "profile and merge with the release that will use the profile";
	case CAUSE_WRONG_KIND:
		buffer_text(detail,
		            "its calls are known by their probes, but the profile counts lines");
		return "use -fpseudo-probe-for-profiling in both builds, or in neither";
	case CAUSE_GONE:
		buffer_text(detail, "none of the code given defines it");
		return "if it was removed or renamed, " PROFILE_AGAIN "; if not, give its file too";
	default:
		return describe_changed_flow(subject, is_rust, detail);
	}
}

static bool add_loss(struct findings *findings, struct loss loss, const struct buffer *detail)
{
	return findings_keep(findings, detail, &loss.detail) &&
	       VECTOR_PUSH(&findings->losses, loss);
}

static bool add_subject(struct findings *findings, const struct subject *subject)
{
	AUTO(buffer_free) struct buffer detail = { 0 };

	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		struct loss loss = { .cause = cause,
			             .count = subject->lost[cause],
			             .name = name_str(subject->name),
			             .function = subject->function };
		if (!loss.count)
			continue;
		detail.len = 0;
		loss.fix = describe(findings, subject, cause, &detail);
		if (!add_loss(findings, loss, &detail))
			return false;
	}
	return true;
}

static bool add_refusal(struct findings *findings, enum code_refusal refusal, uint64_t count)
{
	AUTO(buffer_free) struct buffer detail = { 0 };
	const struct code_unit *unit = findings->refused[refusal].unit;
	struct loss loss = { .cause = refusal == REFUSAL_TOO_NEW     ? CAUSE_WRONG_VERSION
		                      : refusal == REFUSAL_TOO_STALE ? CAUSE_CONTROL_FLOW
		                                                     : CAUSE_WRONG_KIND,
		             .count = count,
		             .name = str_from("") };

	buffer_printf(&detail, "%.*s is ", STR_ARGS(unit->path));
	loss.fix = describe_refusal(findings, unit, &detail);
	return add_loss(findings, loss, &detail);
}

static bool add_other_program(struct findings *findings)
{
	AUTO(buffer_free) struct buffer detail = { 0 };
	struct loss loss = {
		.cause = CAUSE_OTHER_PROGRAM,
		.count = findings->total - findings->applied,
		.name = str_from(""),
		.fix = "check the profile's path, or give the code that it was made from"
	};
	size_t known = 0;

	FOR_EACH(subject, &findings->subjects)
		known += subject->pairing != PAIRING_NONE;
	buffer_printf(&detail, "the code has %zu of the profile's %zu functions", known,
	              findings->subjects.len);
	findings->unplaced = 0;
	return !loss.count || add_loss(findings, loss, &detail);
}

// If every function refuses the profile for the same reason, returns that reason. Otherwise returns
// REFUSAL_NONE.
static enum code_refusal find_common_refusal(struct findings *findings)
{
	const struct code_function *first = findings->code->functions.items;

	FOR_EACH(function, &findings->code->functions)
		if (!code_unit_of(findings->code, function)->is_foreign &&
		    findings_refusal(findings, function) != findings_refusal(findings, first))
			return REFUSAL_NONE;
	if (!first)
		return REFUSAL_NONE;
	findings_refuse(findings, first, 0);
	return findings_refusal(findings, first);
}

static int compare_losses(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;

	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	if (a->cause != b->cause)
		return COMPARE(a->cause, b->cause);
	return a->name.len ? str_compare(a->name, b->name) : str_compare(a->detail, b->detail);
}

bool list_losses(struct findings *findings)
{
	enum code_refusal common = find_common_refusal(findings);

	if (common)
		return add_refusal(findings, common, findings->total);
	if (findings->is_other_program)
		return add_other_program(findings);
	for (enum code_refusal refusal = REFUSAL_NONE + 1; refusal < REFUSAL_COUNT; refusal++)
		if (findings->refused[refusal].count &&
		    !add_refusal(findings, refusal, findings->refused[refusal].count))
			return false;
	FOR_EACH(subject, &findings->subjects)
		if (!add_subject(findings, subject))
			return false;
	mem_sort(findings->losses.items, findings->losses.len, sizeof(struct loss), compare_losses);
	return true;
}
