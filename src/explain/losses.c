// Turns the lost counts into a ranked list of losses, each with a description and a fix.
#include "explain/losses.h"

#include <inttypes.h>

#include "explain/symbols.h"
#include "instr/merge/target.h"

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

static const struct {
	const char *detail; // printed after the name of a file
	const char *fix;
} refusals[REFUSAL_COUNT] = {
	[REFUSAL_WANTS_SAMPLES] = { "is compiled with -fprofile-sample-use, but this is an "
	                            "instrumentation profile",
	                            "give it to clang with -fprofile-use" },
	[REFUSAL_WANTS_COUNTERS] = { "is compiled with -fprofile-use, but this is a sample profile",
	                             "give it to clang with -fprofile-sample-use" },
	[REFUSAL_NO_PROBES] = { "has no pseudo-probes, which are what this profile counts",
	                        "compile with -fpseudo-probe-for-profiling" },
	[REFUSAL_FRONT_END_PROFILE] = { "is IR, but only clang's front end can apply this profile",
	                                "give it to clang with -fprofile-instr-use, or profile a "
	                                "build made with -fprofile-generate" },
	[REFUSAL_IR_PROFILE] = { "has the counters of -fprofile-instr-generate, but this profile "
	                         "comes from -fprofile-generate",
	                         "use the profile that this build writes" },
	[REFUSAL_COVERAGE_PROFILE] = { "needs counts, but this profile says only what ran",
	                               "profile a build made with plain -fprofile-generate" },
	[REFUSAL_TOO_NEW] = { "is compiled by a clang that cannot read this profile",
	                      "convert it with --repair, or with pgokit merge --for-llvm" },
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
	if (symbol_is_rust(new.symbol))
		return "keep the crate's version, features and -C metadata the same, or use "
		       "--repair";
	if (str_contains(old.symbol, ".__uniq.") || str_contains(new.symbol, ".__uniq."))
		return "use -funique-internal-linkage-names and the same source paths in both "
		       "builds, or use --repair";
	return "use --repair";
}

static const char *describe_missing_lines(const struct subject *subject, struct buffer *detail)
{
	if (subject->is_unmangled) {
		buffer_text(detail, "the profiled build had no linkage name for it");
		return "profile a build made with -fdebug-info-for-profiling";
	}
	if (subject->needs_discriminators) {
		buffer_text(detail, "the profiled build had no discriminators, which tell the "
		                    "parts of a line apart");
		return "profile a build made with -fdebug-info-for-profiling";
	}
	if (subject->function->lacks_linkage_name) {
		buffer_text(detail, "without a linkage name, it is not recognised once inlined");
		return "compile with -fdebug-info-for-profiling";
	}
	buffer_text(detail, "its code has no line numbers");
	return "compile with -gline-tables-only, and without the nodebug attribute";
}

// Appends a description of the loss to `detail`, and returns the suggested fix.
static const char *describe(const struct subject *subject, enum cause cause, struct buffer *detail)
{
	switch (cause) {
	case CAUSE_PATH:
	case CAUSE_RENAMED:
		return describe_alias(subject, cause, detail);
	case CAUSE_SHIFTED:
		describe_moves(subject, detail);
		return subject_is_realigned(subject) ? "use --repair, or " PROFILE_AGAIN
		                                     : PROFILE_AGAIN;
	case CAUSE_NO_DEBUG_INFO:
		return describe_missing_lines(subject, detail);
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
		buffer_text(detail, subject->missed ? "it has no such code where the samples are"
		                                    : "its hash is not the one in the profile");
		return PROFILE_AGAIN ", with the same source, macros, -O level and compiler";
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
		loss.fix = describe(subject, cause, &detail);
		if (!add_loss(findings, loss, &detail))
			return false;
	}
	return true;
}

static bool add_refusal(struct findings *findings, enum code_refusal refusal, uint64_t count)
{
	AUTO(buffer_free) struct buffer detail = { 0 };
	const struct code_unit *unit = findings->refused[refusal].unit;
	bool is_too_new = refusal == REFUSAL_TOO_NEW;

	buffer_printf(&detail, "%.*s %s", STR_ARGS(unit->path), refusals[refusal].detail);
	if (is_too_new)
		buffer_printf(&detail,
		              ": it has version %" PRIu32 ", and clang %u reads up to %" PRIu32,
		              findings->profile.indexed_version, unit->release,
		              instr_release_version(unit->release));
	return add_loss(findings,
	                (struct loss){ .cause = is_too_new ? CAUSE_WRONG_VERSION : CAUSE_WRONG_KIND,
	                               .count = count,
	                               .name = str_from(""),
	                               .fix = refusals[refusal].fix },
	                &detail);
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
		if (findings_refusal(findings, function) != findings_refusal(findings, first))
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
