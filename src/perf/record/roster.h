// The threads that are being recorded. It gives counters to those that have not inherited any: the
// ones that ran before the recording began, and the ones that join a recorded cgroup.
#pragma once

#include "perf/record/counters.h"
#include "perf/record/targets.h"

struct member {
	pid_t thread;
	uint64_t turns; // on a processor, when we last looked
};

struct stranger {
	pid_t process, thread;
};

// Set the first three fields, and zero the rest.
struct roster {
	const struct targets *targets;
	struct counters *counters;
	const struct warnings *warnings;

	VECTOR(struct member) members;
	// The threads that the last survey found without counters. The kernel shows a new thread in
	// /proc a moment before it reports the fork, so they wait for the next drain.
	VECTOR(struct stranger) strangers;
	// Records have been lost since the last survey, and since the one before it. Forks may be
	// among them, so a stranger may have counters after all.
	bool has_new_losses, has_losses;
	bool has_warned;

	// The user time of the targets, and the part of it from before they joined.
	uint64_t user_time, earlier_user_time, earlier_cgroup_time;
};

// Follows a command that has yet to call exec.
struct pgokit_error *roster_follow_command(struct roster *roster, pid_t command);

// Follows all the targets, and appends records of their mappings to `out`.
struct pgokit_error *roster_follow_targets(struct roster *roster, struct buffer *out);

// Takes in a drain's news, and follows the strangers that it does not explain.
struct pgokit_error *roster_update(struct roster *roster, const struct ring_news *news,
                                   struct buffer *out);

// Returns how often the members have been given a processor since the last call, apart from the
// first turn of a new thread.
uint64_t roster_count_switches(struct roster *roster);

// Lists the targets again, to measure their user time and to look for strangers.
struct pgokit_error *roster_survey(struct roster *roster);

void roster_free(struct roster *roster);
