#include "process/supervise.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "process/descendants.h"
#include "process/signals.h"

// All of these are in seconds.
static const double usual_tick = 0.2;
static const double idle_patience = 2;  // for leftovers that do nothing
static const double busy_patience = 20; // for those that may still be writing a profile
static const double leftover_grace = 5; // from SIGTERM to SIGKILL
static const double stop_grace = 1;     // the same, when the user is waiting
static const double kill_patience = 2;  // Another user's process, or one in a driver, may not die.

// Children that this process had before its first command are not ours to end. A shell leaves one
// for `pgokit ... > >(tee log)`.
static struct descendants inherited;
static pid_t adopter; // A fork copies these variables, but not the role of adopting orphans.

struct watch {
	struct supervision supervision;
	double start, next_tick;
	pid_t command; // 0 once it has ended
	struct run_outcome *outcome;
	bool is_stopping; // A stop signal has been acted on.
	sigset_t old_mask;
};

static void adopt_orphans(void)
{
	if (adopter == getpid())
		return;
	adopter = getpid();
	descendants_list(NULL, &inherited);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static void wake_up(int number)
{
	(void)number;
}

// SIGCHLD stays blocked except during a sleep, so that one that comes just before it is not missed.
static void watch_begin(struct watch *watch)
{
	sigset_t child_signal;

	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_signal, &watch->old_mask);
	signal(SIGCHLD, wake_up);
	watch->start = clock_seconds();
	if (watch->supervision.tick_seconds <= 0)
		watch->supervision.tick_seconds = usual_tick;
	watch->next_tick = watch->start + watch->supervision.tick_seconds;
}

static void watch_end(const struct watch *watch)
{
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_SETMASK, &watch->old_mask, NULL);
}

static bool must_stop(const struct watch *watch)
{
	return stop_signal_came() && !watch->is_stopping;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

// Orphans are reaped too, or a script that waits for its server to vanish would wait for ever.
static void reap_children(struct watch *watch)
{
	struct rusage usage;
	int result;

	for (pid_t ended; (ended = wait4(-1, &result, WNOHANG, &usage)) > 0;) {
		if (ended != watch->command)
			continue;
		watch->outcome->seconds = clock_seconds() - watch->start;
		watch->outcome->cpu_seconds =
			seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
		watch->outcome->status = process_status(result);
		watch->command = 0;
	}
}

// Sleeps until a child ends, a stop signal comes or a tick is due.
static void await_event(struct watch *watch)
{
	sigset_t all, awake, asleep = watch->old_mask;
	const double now = clock_seconds();

	if (now >= watch->next_tick) {
		watch->next_tick = now + watch->supervision.tick_seconds;
		if (watch->supervision.tick && !watch->is_stopping)
			watch->supervision.tick(watch->supervision.context, now - watch->start);
	}
	const struct timespec span = clock_span((uint64_t)((watch->next_tick - now) * SECOND_NS));
	sigfillset(&all);
	sigdelset(&asleep, SIGCHLD);
	sigprocmask(SIG_BLOCK, &all, &awake);
	if (!must_stop(watch))
		ppoll(NULL, 0, &span, &asleep);
	sigprocmask(SIG_SETMASK, &awake, NULL);
	reap_children(watch);
}

static void signal_all(const struct watch *watch, const struct descendants *processes, int number)
{
	// The command's own number is known even without /proc.
	if (watch->command && !processes->len)
		kill(watch->command, number);
	FOR_EACH(process, processes)
		kill(process->pid, number);
}

// Waits for the descendants to end, and sends them `number` over and over unless that is 0. Returns
// whether the time ran out, and then `left` lists them.
static bool outlast(struct watch *watch, const struct descendants *spared, double seconds,
                    int number, struct descendants *left)
{
	const double deadline = clock_seconds() + seconds;

	for (; !must_stop(watch); await_event(watch)) {
		descendants_list(spared, left);
		if (!left->len && !watch->command)
			return false;
		if (clock_seconds() >= deadline)
			return true;
		if (number)
			signal_all(watch, left, number);
	}
	return false;
}

// Returns how many processes there were.
static size_t end_descendants(struct watch *watch, const struct descendants *spared, double grace)
{
	AUTO_FREE struct descendants left = { 0 };
	size_t count = 0;

	descendants_list(spared, &left);
	FOR_EACH(process, &left)
		count += process->state != 'Z';
	signal_all(watch, &left, SIGTERM);
	signal_all(watch, &left, SIGCONT); // A suspended process would not act on SIGTERM.
	if (outlast(watch, spared, grace, 0, &left))
		outlast(watch, spared, kill_patience, SIGKILL, &left);
	return count;
}

// Whether the processes are waiting for a disk, or have used a twentieth of a processor during the
// last `idle_patience`. `*ticks` carries their total time from one call to the next.
static bool are_busy(const struct descendants *processes, uint64_t *ticks)
{
	const double threshold = (double)*ticks + idle_patience * (double)sysconf(_SC_CLK_TCK) / 20;
	bool waits_for_disk = false;

	*ticks = 0;
	FOR_EACH(process, processes) {
		*ticks += process->cpu_ticks;
		waits_for_disk |= process->state == 'D';
	}
	return waits_for_disk || (double)*ticks >= threshold;
}

// A server that was told to shut down writes its profile last, and a signal would cut that short.
static void end_leftovers(struct watch *watch, const struct descendants *earlier)
{
	const double deadline = clock_seconds() + busy_patience;
	AUTO_FREE struct descendants left = { 0 };
	uint64_t ticks = 0;

	if (!outlast(watch, earlier, 0, 0, &left))
		return;
	are_busy(&left, &ticks);
	do {
		if (!outlast(watch, earlier, idle_patience, 0, &left))
			return;
	} while (are_busy(&left, &ticks) && clock_seconds() < deadline);
	watch->outcome->ended_leftovers = end_descendants(watch, earlier, leftover_grace);
}

static void stop_everything(struct watch *watch)
{
	watch->is_stopping = true;
	end_descendants(watch, &inherited, stop_grace);
}

struct pgokit_error *process_supervise(const struct text_list *command,
                                       const struct process_options *options,
                                       const struct supervision *supervision,
                                       struct run_outcome *out)
{
	AUTO(process_free) struct child_process process = { 0 };
	AUTO_FREE struct descendants earlier = { 0 };
	struct watch watch = { .outcome = out };
	struct pgokit_error *err;

	*out = (struct run_outcome){ .status = STATUS_CANNOT_RUN };
	if (supervision)
		watch.supervision = *supervision;
	adopt_orphans();
	if (watch.supervision.leftovers == LEFTOVERS_ENDED)
		descendants_list(NULL, &earlier);
	if ((err = process_prepare(&process, command, options)))
		return err;
	watch_begin(&watch);
	err = process_release(&process, &out->status);
	watch.command = process.pid;
	while (watch.command && !must_stop(&watch))
		await_event(&watch);
	if (!err && watch.supervision.leftovers == LEFTOVERS_ENDED)
		end_leftovers(&watch, &earlier);
	if (must_stop(&watch))
		stop_everything(&watch);
	watch_end(&watch);
	if (watch.is_stopping && !err)
		return error_system(EINTR, "%s did not finish", process.name);
	return err ? err : process_collect_output(&process);
}

void process_end_leftovers(void)
{
	struct watch watch = { 0 };

	if (adopter != getpid())
		return;
	watch_begin(&watch);
	stop_everything(&watch);
	watch_end(&watch);
}
