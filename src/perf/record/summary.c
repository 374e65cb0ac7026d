#include "perf/record/summary.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "perf/trace/task_files.h"

// Shares of the attempts to trace, and of the user time.
#define TOLERABLE_REFUSALS 0.1
#define TOLERABLE_MISSES 0.75
#define TOLERABLE_UNACCOUNTED (1.0 / 3)
#define TOLERABLE_IN_BURSTS (2.0 / 3) // A fast timer skips some ticks on a slow machine.

// Below these amounts, a shortfall may be chance.
enum {
	ENOUGH_WAKES = 20,
	ENOUGH_BURSTS = 12,
	ENOUGH_TIME_NS = 300000000,
};

#define FEW_TRACES "took %s branch traces, so the profile is rougher: "

static const char *refusal_cause(pid_t process)
{
	struct stat owner;
	char path[40];

	// The files of a process that may not be inspected belong to root.
	snprintf(path, sizeof(path), "/proc/%d/mem", process);
	if (stat(path, &owner) == 0 && owner.st_uid != geteuid())
		return "it belongs to another user, or is privileged";
	if (kernel_setting("yama/ptrace_scope", 0) > 0)
		return "kernel.yama.ptrace_scope is above 0";
	return "it has privileges that pgokit lacks, or seccomp forbids process_vm_readv";
}

static void check_traces(const struct session *session, const struct warnings *warnings)
{
	struct tracer_tally tally = session->meter.tally;
	const char *amount = tally.refusals + tally.misses == tally.attempts ? "no" : "too few";
	double due = (double)session->samples / session->budget.stride;

	if ((double)tally.refusals > TOLERABLE_REFUSALS * (double)tally.attempts)
		warning(warnings,
		        FEW_TRACES "reading the memory of process %d needs CAP_SYS_PTRACE, as %s",
		        amount, tally.refused_process, refusal_cause(tally.refused_process));
	else if (due >= ENOUGH_WAKES &&
	         ((double)tally.misses > TOLERABLE_MISSES * (double)tally.attempts ||
	          (double)tally.wakes < (1 - TOLERABLE_MISSES) * due))
		warning(warnings,
		        FEW_TRACES
		        "pgokit could not preempt the sampled threads; it may need "
		        "CAP_SYS_NICE or their processors, or they are real-time threads",
		        amount);
}

static double user_time(const struct session *session)
{
	return (double)(session->options.command
	                        ? children_user_time() - session->earlier_children_time
	                        : session->roster.user_time);
}

static void check_time(const struct session *session, const struct warnings *warnings)
{
	const struct budget *budget = &session->budget;
	double used = user_time(session), missing = used - budget->sampled_time;
	bool had_bursts = budget->bursting_time > TOLERABLE_UNACCOUNTED * budget->total.program;

	if (used < ENOUGH_TIME_NS)
		return;
	if (had_bursts && budget->bursts < ENOUGH_BURSTS)
		warning(warnings,
		        "the timer ran in only %.0f bursts, so hot code may be missing; record for "
		        "longer, or raise --overhead",
		        budget->bursts);
	else if (missing > (had_bursts ? TOLERABLE_IN_BURSTS : TOLERABLE_UNACCOUNTED) * used)
		warning(warnings,
		        "%.0f%% of the %.1f s that the program spent in user code is unaccounted "
		        "for, so hot code may be missing; the causes are lost samples, set-user-ID "
		        "programs, processes of other users, very short threads, and processes "
		        "that join a cgroup only briefly",
		        100 * missing / used, used / SECOND_NS);
}

static void check_overhead(const struct budget *budget, const struct warnings *warnings)
{
	struct spending spent = budget->total;
	double allowed = budget->limits.whole * spent.program + budget->limits.allowance;

	if (!budget->limits.whole || spending_sum(spent) <= allowed ||
	    spent.program < ENOUGH_TIME_NS)
		return;
	warning(warnings, "the overhead was above %g%%, because %s", 100 * budget->limits.whole,
	        spent.threads > spent.polling && spent.threads > allowed / 4
	                ? "following each new thread has a fixed cost"
	        : spent.polling > allowed / 4 ? "most threads were idle most of the time"
	                                      : "sampling cannot be made cheaper");
}

void session_summarize(const struct session *session, const struct warnings *warnings,
                       struct buffer *out)
{
	const struct budget *budget = &session->budget;
	struct spending spent = budget->total;
	double percent = spent.program > 0 ? 100 / spent.program : 0;

	if (session->tracer.is_open)
		check_traces(session, warnings);
	check_time(session, warnings);
	check_overhead(budget, warnings);
	buffer_printf(out,
	              "Overhead:    %.1f%% of %.1f s (timer %.1f%% at %" PRIu64
	              " Hz%s, traces %.1f%%, upkeep %.1f%%)\n",
	              spending_sum(spent) * percent, spent.program / SECOND_NS,
	              spent.timer * percent, budget->frequency,
	              !budget->bursts                             ? ""
	              : budget->bursting_time > spent.program / 2 ? " in bursts"
	                                                          : " and in bursts",
	              spent.traces * percent, (spent.threads + spent.polling) * percent);
}
