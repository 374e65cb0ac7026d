// The result of comparing a profile with a program: how much of the profile the compiler would use,
// and why the rest is lost.
#pragma once

#include "explain/realign.h"
#include "explain/survey/surveyed_code.h"
#include "instr/model.h"

// No real run reaches this count, so it indicates damage. LLVM's tools use the same threshold.
#define IMPLAUSIBLE_COUNT (UINT64_C(1) << 56)

enum cause {
	CAUSE_CONTROL_FLOW,
	CAUSE_PATH,
	CAUSE_RENAMED,
	CAUSE_SHIFTED,
	CAUSE_GONE,
	CAUSE_NO_DEBUG_INFO,
	CAUSE_WRONG_KIND,
	CAUSE_WRONG_VERSION,
	CAUSE_OTHER_PROGRAM,
	CAUSE_COUNT,
};

// How a name in the profile corresponds to a function in the code.
enum pairing {
	PAIRING_NONE,
	PAIRING_EXACT,     // the compiler finds the function under this name
	PAIRING_ALIAS,     // the code has the function under another name
	PAIRING_AMBIGUOUS, // several pairings fit equally well
};

// One function name in the profile, and what becomes of its counts.
struct subject {
	const struct name *name;
	const struct instr_record *records; // none in a sample profile
	size_t record_count;

	enum pairing pairing;
	const struct code_function *function; // the first of its namesakes; NULL with PAIRING_NONE
	struct str rival;                     // with PAIRING_AMBIGUOUS: another name that fits

	uint64_t total, applied, lost[CAUSE_COUNT];

	// The samples of the function's top-level profile, including its inlinees. In contrast,
	// `total` and `applied` credit an inlinee's samples to the inlinee's own subject.
	uint64_t top_total, top_applied;

	// The remaining fields are for line-based sample profiles.
	struct code_sites code_sites; // the sites of all functions with this name
	struct line_moves moves;
	bool has_several_bodies;   // different source functions share this name
	bool is_unmangled;         // the profile has only its unmangled name
	bool needs_discriminators; // the code has discriminators; the profile has none
	uint64_t reached; // the samples checked against its lines, including those of its inlinees
	uint64_t missed;  // the part of `reached` at locations with no matching code
};

// A part of the profile that the compiler would not use.
struct loss {
	enum cause cause;
	uint64_t count;
	struct str name;                      // empty if it concerns the whole profile
	const struct code_function *function; // may be NULL
	struct str detail;
	const char *fix;
};

// A file with functions that have no profile.
struct gap {
	struct str file;
	uint64_t functions, unprofiled;
};

struct implausible_count {
	const struct subject *subject;
	uint64_t count;
};

// The profile that is judged.
struct evidence {
	// Exactly one of `counters` and `samples` is set.
	const struct instr_profile *counters; // sorted by name
	const struct sample_profile *samples;
	uint32_t indexed_version; // 0 unless the profile is a single indexed file
};

// Set `code` and `profile`, and zero the rest. The results point into both.
struct findings {
	const struct code *code;
	struct evidence profile;

	// The total is the sum of `applied`, `unplaced` and the losses.
	uint64_t total, applied;
	uint64_t unplaced;          // samples that optimisation moved off their source line
	VECTOR(struct loss) losses; // largest count first
	VECTOR(struct gap) gaps;    // most unprofiled functions first
	VECTOR(struct implausible_count) implausible;
	// The functions in binaries whose name is in the profile, but only with other hashes.
	VECTOR(const struct code_function *) mismatches;
	VECTOR(struct str) notes;

	VECTOR(struct subject) subjects;
	struct table subjects_by_name;
	bool *is_profiled; // for each function of the code
	bool is_other_program;
	// The counts that are lost to each kind of refusal.
	struct {
		uint64_t count;
		const struct code_unit *unit; // the first unit that refused the profile
	} refused[REFUSAL_COUNT];
	struct arena arena;
};

struct pgokit_error *findings_make(struct findings *findings);
void findings_free(struct findings *findings);

// Returns count / total in tenths of a percent. It rounds down, so 100.0% means every count.
unsigned share_of(uint64_t count, uint64_t total);

// The rest of this header is internal to src/explain. A function that can allocate returns false
// when memory runs out.

// Returns NULL if the profile lacks that name.
struct subject *findings_subject(const struct findings *findings, uint64_t name_hash);
// Whether the subject's lines have moved, and --repair can realign at least one of them.
bool subject_is_realigned(const struct subject *subject);

bool findings_add_subject(struct findings *findings, struct subject subject);

// Copies the text into the findings' arena.
bool findings_keep(struct findings *findings, const struct buffer *text, struct str *out);

// Returns why the function's compiler would reject the whole profile, or REFUSAL_NONE.
enum code_refusal findings_refusal(const struct findings *findings,
                                   const struct code_function *function);
// Records `count` as lost to that refusal.
void findings_refuse(struct findings *findings, const struct code_function *function,
                     uint64_t count);

static inline void add_count(uint64_t *sum, uint64_t count)
{
	*sum = saturating_add(*sum, count);
}

// The steps of findings_make(). It calls judge_counters() or judge_samples(), then list_losses()
// and list_gaps(). Each judge_*() function calls pair_subjects() once it has listed the subjects.
bool judge_counters(struct findings *findings);
bool judge_samples(struct findings *findings);
bool pair_subjects(struct findings *findings);
bool list_losses(struct findings *findings);
bool list_gaps(struct findings *findings);
