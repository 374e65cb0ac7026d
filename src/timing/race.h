// Timing two commands against each other.
#pragma once

#include "base/buffer.h"
#include "base/words.h"
#include "format/json.h"

// What is allowed for biases that more runs do not average out, as a fraction of the ratio. The
// interval always extends this far to each side, so no finer precision can be reached.
#define RACE_SYSTEMATIC_ERROR 0.005

enum {
	STATUS_OF_FIRST_RUN = -1
};

struct contender {
	const char *name; // for messages
	const struct text_list *command;
	int status; // Any other exit status is an error. It may be STATUS_OF_FIRST_RUN.
};

// A zero field stands for its default.
struct race_options {
	double precision; // The race stops once the interval is within this fraction of the ratio.
	double max_seconds; // It also stops after this time, once it has the fewest pairs it needs.
	// If this is set, it is called between runs.
	void (*progress)(void *context, size_t pairs, double seconds);
	void *context;
};

enum verdict {
	VERDICT_NO_DIFFERENCE,
	VERDICT_FASTER, // the second command
	VERDICT_SLOWER,
};

struct race_result {
	double speedup;    // the time of the first command over that of the second
	double low, high;  // its confidence interval
	double confidence; // such as 0.95
	enum verdict verdict;
	bool is_narrow; // The interval reached the precision.
	size_t pairs;
	double seconds[2]; // a typical run of each
	double cpu_seconds[2];
	int statuses[2];
	size_t ended_leftovers[2]; // processes that outlived a run of each, and had to be ended
	bool has_fixed_placement;  // A program is in tmpfs, so its place in memory may bias the
	                           // result.
};

// The commands run in our folder, with no input, and their output is discarded. They are run with
// process_supervise(), whose demands on the caller apply here too.
struct pgokit_error *race_run(const struct contender contenders[2],
                              const struct race_options *options, struct race_result *out);

// Whether the second command is at least `speedup` times as fast. A difference within the noise
// counts as exactly 1.
bool race_reaches(const struct race_result *result, double speedup);

// Appends a phrase such as "1.24x (95% interval 1.22x to 1.26x, 36 pairs of runs)". For a
// difference within the noise, it has "none" in place of the first number.
void race_describe(const struct race_result *result, struct buffer *out);

// Writes its keys into an open object.
void race_write_json(const struct race_result *result, struct json_writer *json);
