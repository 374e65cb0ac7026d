// How much of a profile a program takes, and what becomes of the rest.
#pragma once

#include "explain/realign.h"
#include "explain/survey/surveyed_code.h"
#include "instr/model.h"

// No program counts this far; LLVM's tools draw the line here too.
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

enum pairing {
	PAIRING_NONE,
	PAIRING_EXACT,     // the compiler finds it
	PAIRING_ALIAS,     // the code has it under another name
	PAIRING_AMBIGUOUS, // under one of several
};

// One name in the profile.
struct subject {
	const struct name *name;
	const struct instr_record *records; // none with samples
	size_t record_count;

	enum pairing pairing;
	const struct code_function *function; // the first of its name; NULL with PAIRING_NONE
	struct str rival;                     // with PAIRING_AMBIGUOUS: a name that fits as well

	uint64_t total, applied, lost[CAUSE_COUNT];

	// Of its top-level samples with their inlinees', which the figures above leave to those.
	uint64_t top_total, top_applied;

	// With samples by line.
	struct code_sites code_sites; // of all the functions of its name
	struct line_moves moves;
	bool has_several_bodies;
	bool is_unmangled;         // the profiled build knew it only by its plain name
	bool needs_discriminators; // which the profiled build did not have
	uint64_t reached;          // the samples that depend on its lines, its inlinees' included
	uint64_t missed;           // of those, the ones at places without such code
};

struct loss {
	enum cause cause;
	uint64_t count;
	struct str name;                      // empty if it concerns the whole profile
	const struct code_function *function; // may be NULL
	struct str detail;
	const char *fix;
};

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
	// One of these two.
	const struct instr_profile *counters; // sorted by name
	const struct sample_profile *samples;
	uint32_t indexed_version; // 0 unless it is one indexed file
};

// Set `code` and `profile`, and zero the rest. It points into both.
struct findings {
	const struct code *code;
	struct evidence profile;

	// The total is the sum of `applied`, `unplaced` and the losses.
	uint64_t total, applied;
	uint64_t unplaced;          // samples that optimisation has left without a place
	VECTOR(struct loss) losses; // by falling count
	VECTOR(struct gap) gaps;    // by falling number without a profile
	VECTOR(struct implausible_count) implausible;
	// The functions of binaries that the profile has only with other hashes.
	VECTOR(const struct code_function *) mismatches;
	VECTOR(struct str) notes;

	VECTOR(struct subject) subjects;
	struct table subjects_by_name;
	bool *is_profiled; // for each function of the code
	bool is_other_program;
	struct {
		uint64_t count;
		const struct code_unit *unit; // the first that refused
	} refused[REFUSAL_COUNT];
	struct arena arena;
};

struct pgokit_error *findings_make(struct findings *findings);
void findings_free(struct findings *findings);

// In tenths of a percent, rounded down: only all is 100.0%.
unsigned share_of(uint64_t count, uint64_t total);

// For the files of this folder. The bools are false when memory runs out.

// NULL if the profile lacks that name.
struct subject *findings_subject(const struct findings *findings, uint64_t name_hash);
// Whether its lines have moved, and --repair can put at least one right.
bool subject_is_realigned(const struct subject *subject);

bool findings_add_subject(struct findings *findings, struct subject subject);

// Copies the text into the findings' arena.
bool findings_keep(struct findings *findings, const struct buffer *text, struct str *out);

enum code_refusal findings_refusal(const struct findings *findings,
                                   const struct code_function *function);
void findings_refuse(struct findings *findings, const struct code_function *function,
                     uint64_t count);

static inline void add_count(uint64_t *sum, uint64_t count)
{
	*sum = saturating_add(*sum, count);
}

// The steps of findings_make(), in order. The second is the first's to call, once it has listed
// the subjects.
bool judge_counters(struct findings *findings);
bool judge_samples(struct findings *findings);
bool pair_subjects(struct findings *findings);
bool list_losses(struct findings *findings);
bool list_gaps(struct findings *findings);
