#include "perf/record/roster.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "perf/data/synthesize.h"
#include "perf/trace/task_files.h"

enum {
	// Of the descriptors that we may open, this part is left for the files that are profiled.
	SPARE_FILES_DIVISOR = 2,
};

static bool has_gone(pid_t thread)
{
	return kill(thread, 0) != 0 && errno == ESRCH;
}

// Returns false if the thread has gone.
static bool read_turns(pid_t thread, uint64_t *turns)
{
	struct task_schedule schedule = { 0 };
	int fd = task_open(thread, "schedstat");

	if (fd < 0)
		return !has_gone(thread);
	task_read_schedule(fd, &schedule);
	close(fd);
	*turns = max_u64(*turns, schedule.turns);
	return true;
}

static struct pgokit_error *enrol(struct roster *roster, pid_t thread)
{
	struct member member = { .thread = thread };

	read_turns(thread, &member.turns);
	return VECTOR_PUSH(&roster->members, member) ? NULL : error_no_memory();
}

static bool index_members(const struct roster *roster, struct table *out)
{
	FOR_EACH(member, &roster->members)
		if (!table_include(out, (uint64_t)member->thread))
			return false;
	return true;
}

struct pgokit_error *roster_follow_command(struct roster *roster, pid_t command)
{
	int errnum = counters_follow(roster->counters, command, false);

	return errnum ? event_refusal(errnum, 0) : enrol(roster, command);
}

static bool is_root(const struct roster *roster, pid_t process)
{
	FOR_EACH(root, &roster->targets->roots)
		if (*root == process)
			return true;
	return false;
}

// Consumes `err`, and warns about the first such error.
static void give_up(struct roster *roster, struct pgokit_error *err)
{
	if (!roster->has_warned)
		warning(roster->warnings, "not all processes are recorded: %s", err->message);
	roster->has_warned = true;
	error_free(err);
}

// A process that the user did not name is no reason to give up the others, and nor is one that
// comes after the start.
static struct pgokit_error *follow(struct roster *roster, struct stranger stranger, bool is_start,
                                   bool *is_followed)
{
	if (roster->has_losses) {
		give_up(roster,
		        error_new(ERROR_SYSTEM,
		                  "records were lost, so it is unknown whether thread %d is",
		                  stranger.thread));
		return NULL;
	}
	int errnum = counters_follow(roster->counters, stranger.thread, true);
	*is_followed = !errnum;
	if (!errnum || errnum == ESRCH)
		return NULL;
	struct pgokit_error *err = event_refusal(errnum, stranger.process);
	if (is_start && (is_root(roster, stranger.process) || errno_is_shortage(errnum)))
		return err;
	give_up(roster, err);
	return NULL;
}

static struct pgokit_error *follow_strangers(struct roster *roster, bool is_start,
                                             struct buffer *out)
{
	AUTO(table_free) struct table known = { 0 }, mapped = { 0 };
	struct pgokit_error *err;

	if (!index_members(roster, &known))
		return error_no_memory();
	FOR_EACH(stranger, &roster->strangers) {
		uint64_t process = (uint64_t)stranger->process;
		bool is_followed = false;
		if (table_has(&known, (uint64_t)stranger->thread) || has_gone(stranger->thread))
			continue;
		if ((err = enrol(roster, stranger->thread)) ||
		    (err = follow(roster, *stranger, is_start, &is_followed)))
			return err;
		if (table_has(&known, process))
			continue;
		if (stranger->thread == stranger->process)
			roster->earlier_user_time += task_user_time(stranger->process);
		if (!is_followed || table_has(&mapped, process))
			continue;
		if (!table_include(&mapped, process))
			return error_no_memory();
		// If the mappings cannot be read, the process has gone.
		error_free(synthesize_mappings(stranger->process, stranger->thread, out));
	}
	roster->strangers.len = 0;
	return NULL;
}

static struct pgokit_error *find_strangers(struct roster *roster, pid_t process,
                                           const struct table *known)
{
	AUTO_FREE struct pid_list threads = { 0 };
	struct pgokit_error *err = list_threads(process, &threads);

	FOR_EACH(thread, &threads)
		if (!err && !table_has(known, (uint64_t)*thread) &&
		    !VECTOR_PUSH(&roster->strangers, (struct stranger){ process, *thread }))
			err = error_no_memory();
	return err;
}

static void raise_user_time(struct roster *roster, uint64_t earlier, uint64_t now)
{
	roster->user_time = max_u64(roster->user_time, now - min_u64(now, earlier));
}

struct pgokit_error *roster_survey(struct roster *roster)
{
	AUTO_FREE struct pid_list processes = { 0 };
	AUTO(table_free) struct table known = { 0 };
	struct pgokit_error *err = targets_list(roster->targets, &processes);
	uint64_t user_time = 0;

	if (err || !index_members(roster, &known))
		return err ? err : error_no_memory();
	roster->strangers.len = 0;
	roster->has_losses = roster->has_new_losses;
	roster->has_new_losses = false;
	FOR_EACH(process, &processes) {
		if (table_has(&known, (uint64_t)*process))
			user_time += task_user_time(*process);
		if ((err = find_strangers(roster, *process, &known)))
			return err;
	}
	// A process takes its time with it if its parent is not among the targets, so the sum can
	// fall short. A cgroup's own account includes those that came and went between two surveys.
	raise_user_time(roster, roster->earlier_user_time, user_time);
	raise_user_time(roster, roster->earlier_cgroup_time,
	                targets_cgroup_user_time(roster->targets));
	return NULL;
}

// All threads are listed before any counter is opened. A thread that starts later inherits its
// creator's counters, and must not get a second set.
struct pgokit_error *roster_follow_targets(struct roster *roster, struct buffer *out)
{
	const struct targets *targets = roster->targets;
	struct counters *counters = roster->counters;
	struct rlimit files;
	struct pgokit_error *err;

	roster->earlier_cgroup_time = targets_cgroup_user_time(targets);
	if ((err = roster_survey(roster)))
		return err;
	getrlimit(RLIMIT_NOFILE, &files);
	counters->is_lean = roster->strangers.len * counters->rings->len * EVENT_KINDS >
	                    files.rlim_cur / SPARE_FILES_DIVISOR;
	if ((err = follow_strangers(roster, true, out)) || counters->sets[TRACKER].len)
		return err;
	if (targets->roots.len)
		return event_refusal(ESRCH, targets->roots.items[0]);
	return error_new(ERROR_USAGE, "the cgroup %s has no process that can be recorded",
	                 targets->cgroups.items[0]);
}

uint64_t roster_count_switches(struct roster *roster)
{
	uint64_t switches = 0;
	size_t kept = 0;

	FOR_EACH(member, &roster->members) {
		uint64_t before = member->turns;
		if (!read_turns(member->thread, &member->turns))
			continue;
		switches += member->turns - before;
		roster->members.items[kept++] = *member;
	}
	roster->members.len = kept;
	return switches;
}

struct pgokit_error *roster_update(struct roster *roster, const struct ring_news *news,
                                   struct buffer *out)
{
	struct pgokit_error *err;
	size_t kept = 0;

	roster->has_new_losses |= news->has_losses;
	roster->has_losses |= news->has_losses;
	FOR_EACH(thread, &news->started)
		if (!VECTOR_PUSH(&roster->members, (struct member){ *thread, 1 }))
			return error_no_memory();
	if (roster->strangers.len && (err = follow_strangers(roster, false, out)))
		return err;
	FOR_EACH(member, &roster->members)
		if (!table_has(&news->ended, (uint64_t)member->thread))
			roster->members.items[kept++] = *member;
	roster->members.len = kept;
	return NULL;
}

void roster_free(struct roster *roster)
{
	free(roster->members.items);
	free(roster->strangers.items);
	*roster = (struct roster){ 0 };
}
