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
	bool has_losses; // Forks may be missing, so a stranger may have counters after all.
	bool has_warned;

	uint64_t switches; // of the members' processors to them, since they joined
	// The user time of the targets, and the part of it from before they joined.
	uint64_t user_time, earlier_user_time;
};

// Follows a command that has yet to call exec.
struct pgokit_error *roster_follow_command(struct roster *roster, pid_t command);

// Follows all the targets, and appends records of their mappings to `out`.
struct pgokit_error *roster_follow_targets(struct roster *roster, struct buffer *out);

// Takes in a drain's news, follows the strangers that it does not explain, and counts switches.
struct pgokit_error *roster_update(struct roster *roster, const struct ring_news *news,
                                   struct buffer *out);

// Lists the targets again, to measure their user time and to look for strangers.
struct pgokit_error *roster_survey(struct roster *roster);

void roster_free(struct roster *roster);
