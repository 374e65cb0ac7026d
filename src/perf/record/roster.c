#include "perf/record/roster.h"

#include <errno.h>
#include <unistd.h>

#include "perf/data/synthesize.h"
#include "perf/trace/task_files.h"

// Returns false if the thread has gone.
static bool read_turns(pid_t thread, uint64_t *turns)
{
	struct task_schedule schedule = { 0 };
	int fd = task_open(thread, "schedstat");

	if (fd < 0)
		return false;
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

// A process that the user did not name is no reason to give up the others, and nor is one that
// comes after the start.
static struct pgokit_error *follow(struct roster *roster, struct stranger stranger, bool is_start)
{
	int errnum = counters_follow(roster->counters, stranger.thread, true);

	if (!errnum || errnum == ESRCH)
		return NULL;
	struct pgokit_error *err = event_refusal(errnum, stranger.process);
	if (is_start && (is_root(roster, stranger.process) || errno_is_shortage(errnum)))
		return err;
	if (!roster->has_warned)
		warning(roster->warnings, "not all processes are recorded: %s", err->message);
	roster->has_warned = true;
	error_free(err);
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
		if (table_has(&known, (uint64_t)stranger->thread))
			continue;
		if ((err = enrol(roster, stranger->thread)) ||
		    (!roster->has_losses && (err = follow(roster, *stranger, is_start))))
			return err;
		if (roster->has_losses || table_has(&known, process) || table_has(&mapped, process))
			continue;
		if (!table_include(&mapped, process))
			return error_no_memory();
		roster->earlier_user_time += task_user_time(stranger->process);
		// If the mappings cannot be read, the process has gone or has been refused above.
		error_free(synthesize_mappings(stranger->process, out));
	}
	roster->strangers.len = 0;
	roster->has_losses = false;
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

struct pgokit_error *roster_survey(struct roster *roster)
{
	AUTO_FREE struct pid_list processes = { 0 };
	AUTO(table_free) struct table known = { 0 };
	struct pgokit_error *err = targets_list(roster->targets, &processes);
	uint64_t user_time = 0;

	if (err || !index_members(roster, &known))
		return err ? err : error_no_memory();
	roster->strangers.len = 0;
	FOR_EACH(process, &processes) {
		if (table_has(&known, (uint64_t)*process))
			user_time += task_user_time(*process);
		if ((err = find_strangers(roster, *process, &known)))
			return err;
	}
	// A process takes its time with it if its parent is not among the targets, so the sum can
	// fall short, but is never too large.
	if (user_time > roster->earlier_user_time)
		roster->user_time =
			max_u64(roster->user_time, user_time - roster->earlier_user_time);
	return NULL;
}

// All threads are listed before any counter is opened. A thread that starts later inherits its
// creator's counters, and must not get a second set.
struct pgokit_error *roster_follow_targets(struct roster *roster, struct buffer *out)
{
	const struct targets *targets = roster->targets;
	struct pgokit_error *err;

	if ((err = roster_survey(roster)) || (err = follow_strangers(roster, true, out)) ||
	    roster->counters->sets[TRACKER].len)
		return err;
	if (targets->roots.len)
		return event_refusal(ESRCH, targets->roots.items[0]);
	return error_new(ERROR_USAGE, "the cgroup %s has no process that can be recorded",
	                 targets->cgroups.items[0]);
}

static void count_switches(struct roster *roster, const struct table *ended)
{
	size_t kept = 0;

	FOR_EACH(member, &roster->members) {
		uint64_t before = member->turns;
		bool lives = !table_has(ended, (uint64_t)member->thread) &&
		             read_turns(member->thread, &member->turns);
		// A thread that has ended has had at least one more turn.
		roster->switches += lives ? member->turns - before : 1;
		if (lives)
			roster->members.items[kept++] = *member;
	}
	roster->members.len = kept;
}

struct pgokit_error *roster_update(struct roster *roster, const struct ring_news *news,
                                   struct buffer *out)
{
	struct pgokit_error *err;

	roster->has_losses |= news->has_losses;
	FOR_EACH(thread, &news->started)
		if (!VECTOR_PUSH(&roster->members, (struct member){ .thread = *thread }))
			return error_no_memory();
	if (roster->strangers.len && (err = follow_strangers(roster, false, out)))
		return err;
	count_switches(roster, &news->ended);
	return NULL;
}

void roster_free(struct roster *roster)
{
	free(roster->members.items);
	free(roster->strangers.items);
	*roster = (struct roster){ 0 };
}
