// The result of comparing a profile with a program: how much of the profile the compiler would use,
// and why the rest is lost.
#pragma once

#include "explain/findings/realign.h"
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

// What clang's own matching makes of a function's pseudo-probe samples, if its name or its checksum
// is not the one in the profile.
struct stale_match {
	const struct code_function *function; // NULL if clang does not find the samples
	bool is_changed;                      // the checksums differ
	struct code_sites kept;               // if so, the sampled sites that clang still uses
	// The call sites that were sampled, those of them that clang matches, and those of the
	// latter whose probes have other numbers now.
	uint32_t calls, matched_calls, moved_calls;
	uint64_t recovered; // the samples that apply only thanks to this, including its inlinees'
};

// One function name in the profile, and what becomes of its counts.
struct subject {
	const struct name *name;
	const struct instr_record *records; // none in a sample profile
	size_t record_count;
	bool has_fitting_record; // one of them has the hash of `function`, or of a namesake

	enum pairing pairing;
	const struct code_function *function; // the first of its namesakes; NULL with PAIRING_NONE
	struct str rival;                     // with PAIRING_AMBIGUOUS: another name that fits
	bool is_paired_by_calls;              // its callers or callees led to `function`

	uint64_t total, applied, lost[CAUSE_COUNT];

	// The samples of the function's top-level profile, including its inlinees. In contrast,
	// `total` and `applied` credit an inlinee's samples to the inlinee's own subject.
	uint64_t top_total, top_applied;

	// The sampled sites of all its copies, with the callees as the profile names them.
	struct code_sites sampled;
	uint64_t checksum; // with pseudo-probes
	struct stale_match stale;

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
	bool is_linked;         // the sampled code leads to it
	bool is_uninstrumented; // a binary has code from it that has no counters
};

enum problem_kind {
	PROBLEM_NOT_USED,
	PROBLEM_OTHER_PROFILE,
	PROBLEM_REFUSED,
	PROBLEM_NOTHING_APPLIES,
	PROBLEM_LITTLE_TRAINING,
	PROBLEM_KIND_COUNT,
};

// A reason why the build gains little from the profile, however well the profile fits the code.
struct problem {
	enum problem_kind kind;
	struct str detail;
	const char *fix;
	VECTOR(struct str) files; // empty if it concerns the profile
};

struct implausible_count {
	const struct subject *subject;
	uint64_t count;
};

// The profile that is judged.
struct evidence {
	// One of `counters` and `samples` is set, unless the build names no profile.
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
	uint64_t recovered;           // the part of `applied` that needs clang's stale matching
	uint64_t foreign;             // counts in foreign code, which are not part of the total
	uint64_t unplaced;            // samples that optimisation moved off their source line
	VECTOR(struct loss) losses;   // largest count first
	VECTOR(struct gap) gaps;      // most unprofiled functions first
	VECTOR(struct gap) unsampled; // files of the profiled program that have no samples
	VECTOR(const struct subject *) recoveries; // most recovered samples first
	VECTOR(struct problem) problems;
	size_t functions, functions_run; // of the program
	VECTOR(struct implausible_count) implausible;
	// The functions whose name is in the profile, but only with other hashes. Except in
	// binaries, those that are listed as losses are left out.
	VECTOR(const struct code_function *) mismatches;
	VECTOR(struct str) notes;

	VECTOR(struct subject) subjects;
	struct table subjects_by_name;
	struct table listed_symbols;  // the hashes in a sample profile's symbol list
	struct subject **subjects_of; // for each function of the code; NULL if it has no profile
	bool is_other_program;
	// The counts that are lost to each kind of refusal.
	struct {
		uint64_t count;
		const struct code_unit *unit; // the first unit that refused the profile
	} refused[REFUSAL_COUNT];
	struct arena arena;
};

void findings_free(struct findings *findings);

// Returns count / total in tenths of a percent. It rounds down, so 100.0% means every count.
unsigned share_of(uint64_t count, uint64_t total);

// The rest of this header is internal to src/explain. A function that can allocate returns false
// when memory runs out.

// Returns NULL if the profile lacks that name.
struct subject *findings_subject(const struct findings *findings, uint64_t name_hash);

static inline struct subject *findings_subject_of(const struct findings *findings,
                                                  const struct code_function *function)
{
	return findings->subjects_of[function - findings->code->functions.items];
}

// Whether it is known which function the subject is.
static inline bool subject_is_paired(const struct subject *subject)
{
	return subject && (subject->pairing == PAIRING_EXACT || subject->pairing == PAIRING_ALIAS);
}

// Returns the hash of the name that the code uses for a name in the profile.
uint64_t findings_code_name(const struct findings *findings, uint64_t profile_hash);

// Returns the subject's record that has the function's hash, or NULL.
const struct instr_record *subject_record_for(const struct subject *subject,
                                              const struct code_function *function);

// Whether the subject's lines have moved, and --repair can realign at least one of them.
bool subject_is_realigned(const struct subject *subject);

bool findings_add_subject(struct findings *findings, struct subject subject);

// Copies the text into the findings' arena.
bool findings_keep(struct findings *findings, const struct buffer *text, struct str *out);

// Adds a sentence to the notes.
bool findings_note(struct findings *findings, const char *format, ...) PRINTF_LIKE(2);

// Returns why the unit's compiler would reject the whole profile, or REFUSAL_NONE.
enum code_refusal findings_unit_refusal(const struct findings *findings,
                                        const struct code_unit *unit);
enum code_refusal findings_refusal(const struct findings *findings,
                                   const struct code_function *function);
// Records `count` as lost to that refusal.
void findings_refuse(struct findings *findings, const struct code_function *function,
                     uint64_t count);

static inline void add_count(uint64_t *sum, uint64_t count)
{
	*sum = saturating_add(*sum, count);
}
