// A survey describes the functions of one file, in the messages of explain/survey/surveyed_code.h.
// It judges nothing, because only the whole program shows whether a function is gone.
#pragma once

#include "apply/counters/match.h"
#include "explain/survey/remapping.h"
#include "explain/survey/surveyed_code.h"
#include "instr/model.h"
#include "ir/debug_location.h"
#include "ir/pipeline/prepare.h"
#include "profile/lookup.h"

// Set the fields up to `wants_marks`, and zero the rest.
struct survey {
	// At most one of `counters` and `samples` is set. With neither, only the units of the build
	// are sent, to show which profile it names.
	const struct instr_profile *counters;
	const struct sample_profile *samples;
	const struct profile_lookup *lookup; // of the same profile, or NULL
	bool keeps_unique_suffixes; // clang would look names up with their ".__uniq." suffix
	const char *home;           // paths below this directory are shown relative to it
	bool (*cc_takes_value)(struct str name); // see explain/build/launchers.h
	bool wants_marks;

	struct buffer messages;
	struct remapping remapping; // that of the current unit
	struct table paths;
	struct arena arena;
};

// How a module came to be.
struct survey_origin {
	struct code_unit unit; // an empty path stands for the module's source
	bool prepare;          // it is the front end's output
	enum opt_level level;
	bool with_probes;
};

static inline bool survey_has_profile(const struct survey *survey)
{
	return survey->counters || survey->samples;
}

// These set LLVM's options, and leave the module fit for nothing else.
struct pgokit_error *survey_counters(struct survey *survey, struct ir_module *ir,
                                     struct survey_origin origin);
struct pgokit_error *survey_samples(struct survey *survey, struct ir_module *ir,
                                    struct survey_origin origin);

static inline struct pgokit_error *survey_module(struct survey *survey, struct ir_module *ir,
                                                 struct survey_origin origin)
{
	return survey->counters ? survey_counters(survey, ir, origin)
	                        : survey_samples(survey, ir, origin);
}

struct pgokit_error *survey_binary(struct survey *survey, const char *path);

// The rest of this header is internal to src/explain/survey. Where a function returns no error, it
// reports running out of memory by setting `messages.failed`.

// Returns the path to show for a file; `directory` may be empty. The result lives as long as the
// survey.
struct str survey_path(struct survey *survey, struct str directory, struct str file);

// Sends the unit, and returns its path.
struct str survey_begin_unit(struct survey *survey, const struct ir_module *ir,
                             struct code_unit unit);

// Sets the function's file and line from its DISubprogram, unless `subprogram` is NULL.
void survey_locate(struct survey *survey, LLVMMetadataRef subprogram,
                   struct code_function *function);

// Sends the function, and the link that the remapping gives it.
void survey_send_function(struct survey *survey, const struct code_function *function);

// Sends a unit that has no functions.
void survey_send_empty_unit(struct survey *survey, struct code_unit unit);

// These match the module as `pgokit apply` does, and send the counts of its lines.
struct pgokit_error *survey_counter_marks(struct survey *survey, const struct ir_module *ir,
                                          const struct counter_matches *matches);
struct pgokit_error *survey_sample_marks(struct survey *survey, struct ir_module *ir);

void survey_free(struct survey *survey);
