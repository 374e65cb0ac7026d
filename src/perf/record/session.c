#include "perf/record/session.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "perf/trace/sampled_state.h"
#include "perf/trace/task_files.h"
#include "perf/trace/thread_state.h"

#define SURVEY_PART 0.05 // of the budget

enum {
	SHORTEST_PAUSE_NS = 4000000,
	USUAL_PAUSE_NS = 20000000,
	// A build can fill a ring with mappings in not much longer than the first of these. The
	// second is for a service in which no thread has started for a while.
	LONGEST_PAUSE_NS = 100000000,
	LONGEST_QUIET_PAUSE_NS = 300000000,
	QUIET_NS = 2000000000,
	FIRST_SURVEY_NS = 10000000,
	// Without a cgroup, only a thread that starts just as the recording does can be a stranger.
	CGROUP_SURVEY_NS = 50000000,
	PROCESS_SURVEY_NS = 2000000000,
	EARLY_BURSTS = 24,
	BRANCH_SAMPLE_SIZE = 1024, // roughly, with a branch stack from the hardware
	RING_MARGIN = 4,           // A ring should hold the samples of this many pauses.
};

static struct pgokit_error *pass_on(struct session *session)
{
	struct cursor in = cursor_new(buffer_contents(&session->records), "the recording",
	                              "record"),
		      record;
	struct pgokit_error *err = buffer_error(&session->records);

	in.big_endian = HOST_IS_BIG_ENDIAN;
	if (session->perf_data)
		fwrite(in.next, 1, cursor_left(&in), session->perf_data);
	while (!err && cursor_left(&in) &&
	       !(err = cursor_slice(&in, load_u16(in.next + 6, in.big_endian), &record)))
		err = collector_add(session->collector, record);
	session->records.len = 0;
	return err;
}

static double sample_bytes_per_ns(const struct session *session)
{
	size_t size = events_have_branches(&session->events) ? BRANCH_SAMPLE_SIZE
	                                                     : sizeof(struct register_sample);

	return (double)(size * session->budget.frequency) / SECOND_NS;
}

// The first pauses are short, so that the budget soon learns what the program is like. The pause
// varies, so that bursts do not fall into step with something periodic in the program.
uint64_t session_pause(const struct session *session)
{
	double roomy = (double)session->rings.size / sample_bytes_per_ns(session) / RING_MARGIN;
	uint64_t now = clock_now(), age = now - session->start_time;
	bool is_quiet = !session->options.command && !session->budget.is_bursting &&
	                now - session->fork_time > QUIET_NS;
	uint64_t pause =
		(uint64_t)fmin(fmax(budget_pause(&session->budget), USUAL_PAUSE_NS),
	                       fmin(is_quiet ? LONGEST_QUIET_PAUSE_NS : LONGEST_PAUSE_NS, roomy));
	// A short recording needs many bursts too, unless its budget is strict.
	bool is_strict = session->budget.limits.whole && !session->budget.limits.allowance;
	uint64_t early = age / (session->budget.is_bursting && !is_strict ? EARLY_BURSTS : 2);

	pause = min_u64(pause, max_u64(early, SHORTEST_PAUSE_NS));
	return pause / 2 + mix_u64(now) % pause;
}

// The kernel reports a loss in a ring buffer only when it next writes a record there, which may be
// never. So the totals are read from the counters. Recent kernels add samples that they could not
// take, which a fast timer in a virtual machine gives even when every ring has room.
static void add_total_lost(struct session *session)
{
	uint64_t lost = 0;

	for (int kind = 0; kind < EVENT_KINDS && session->rings.has_filled_up; kind++)
		lost += counters_read(&session->counters, kind).lost;
	if (lost)
		synthesize_lost(lost, &session->records);
}

// Looks for threads without counters, and finds out whether anything is left to record.
static struct pgokit_error *look_after_targets(struct session *session, bool may_be_over,
                                               bool is_last)
{
	uint64_t now = clock_now(), start = clock_own_thread();
	bool is_due = is_last || now >= session->next_survey;
	bool has_threads = !(is_due || may_be_over) || counters_prune(&session->counters);

	if (!is_due && has_threads)
		return NULL;
	struct pgokit_error *err = roster_survey(&session->roster);
	double spacing =
		budget_spacing(&session->budget, (double)(clock_own_thread() - start), SURVEY_PART);
	session->next_survey = now + max_u64((uint64_t)spacing, session->options.targets.cgroups.len
	                                                                ? CGROUP_SURVEY_NS
	                                                                : PROCESS_SURVEY_NS);
	session->is_over = !has_threads && !session->roster.strangers.len;
	return err;
}

static void keep_budget(struct session *session, struct tracer_tally tally)
{
	struct activity activity = meter_read(&session->meter, &session->roster, tally);
	struct budget *budget = &session->budget;

	budget_account(budget, &activity, clock_now());
	if (session->tracer.is_open)
		tracer_set_pace(&session->tracer, budget_pace(budget));
}

static void note_news(struct session *session, const struct ring_news *news)
{
	struct activity *pending = &session->meter.pending;
	size_t kinds = (size_t)counters_kinds(&session->counters);

	session->samples += news->samples;
	if (news->started.len)
		session->fork_time = session->poll_time;
	pending->polls++;
	pending->samples += (double)news->samples;
	pending->new_threads += (double)news->started.len;
	pending->ended_threads += (double)news->ended_count;
	pending->inherited_counters += (double)(news->started.len * session->rings.len * kinds);
}

struct pgokit_error *session_poll(struct session *session, bool is_last)
{
	AUTO(ring_news_free) struct ring_news news = { 0 };
	struct tracer_tally tally = { 0 };
	struct pgokit_error *err;

	uint64_t now = clock_now(), deadline = 0;
	if (!is_last && session->budget.is_bursting)
		deadline = bursts_run(&session->bursts,
		                      session->budget.duty * (double)(now - session->poll_time),
		                      now - session->fork_time < QUIET_NS, &session->meter.pending);
	session->poll_time = clock_now();
	if ((err = rings_drain(&session->rings, deadline, &session->records, &news)) ||
	    (err = roster_update(&session->roster, &news, &session->records)))
		return err;
	note_news(session, &news);
	if (is_last)
		add_total_lost(session);

	uint64_t start = clock_own_thread();
	if (session->tracer.is_open)
		tally = tracer_collect(&session->tracer, &session->records);
	if (session->records.len)
		synthesize_round(&session->records);
	if ((err = pass_on(session)))
		return err;
	if (session->tracer.is_open)
		session->meter.pending.tracing += (double)(clock_own_thread() - start);
	if (is_last || meter_is_due(&session->meter, &session->budget))
		keep_budget(session, tally);
	bursts_set_mode(&session->bursts, session->budget.is_bursting);
	if (session->options.command)
		return NULL;
	return look_after_targets(session, session->is_over || news.ended_count > news.ended.len,
	                          is_last);
}

static struct pgokit_error *open_perf_data(struct session *session)
{
	AUTO(buffer_free) struct buffer header = { 0 };

	if (!(session->perf_data = fopen(session->options.perf_data, "we")))
		return error_system(errno, "Could not write %s", session->options.perf_data);
	synthesize_header(&header);
	if (!header.failed)
		fwrite(header.data, 1, header.len, session->perf_data);
	return buffer_error(&header);
}

static struct pgokit_error *plan(struct session *session, const struct warnings *warnings)
{
	struct budget_limits limits = session->options.limits;
	long highest = kernel_setting("perf_event_max_sample_rate", 0);
	struct budget *budget = &session->budget;
	struct unit_costs costs;
	struct pgokit_error *err;

	events_choose(&session->events);
	if ((err = unit_costs_measure(&session->events, &costs)))
		return err;
	limits.wants_traces = limits.wants_traces && !events_have_branches(&session->events);
	if (limits.wants_traces && !THREAD_STATE_IS_KNOWN) {
		warning(warnings, "taking no branch traces: that needs an x86-64 processor");
		limits.wants_traces = false;
	}
	budget_plan(budget, limits, costs, session->events.burst_frequency);
	if (budget->frequency < limits.frequency)
		warning(warnings,
		        "sampling at %" PRIu64 " Hz, not %" PRIu64 ", to keep within --overhead",
		        budget->frequency, limits.frequency);
	if (highest > 0 && budget->frequency > (uint64_t)highest) {
		warning(warnings,
		        "sampling at %ld Hz, not %" PRIu64
		        ": that is kernel.perf_event_max_sample_rate",
		        highest, budget->frequency);
		budget->frequency = (uint64_t)highest;
	}
	session->events.of[STEADY_TIMER].sample_freq = budget->frequency;
	if (limits.wants_traces)
		events_prepare_traces(&session->events, budget->stride);
	return NULL;
}

static void start_tracing(struct session *session, const struct warnings *warnings)
{
	struct tracer *tracer = &session->tracer;
	struct pgokit_error *err = tracer_open(tracer, session->options.command, &session->records);

	FOR_EACH(ring, &session->rings)
		if (!err)
			err = tracer_watch(tracer, ring->processor, ring->fd, ring->control);
	if (!err)
		return;
	warning(warnings, "taking no branch traces: %s", err->message);
	error_free(err);
	tracer_free(tracer);
}

struct pgokit_error *session_open(struct session *session, const struct session_options *options,
                                  struct collector *collector, const struct warnings *warnings)
{
	struct pgokit_error *err;
	struct rlimit files;

	*session = (struct session){
		.options = *options,
		.collector = collector,
		.earlier_children_time = children_user_time(),
		.counters = { &session->events, &session->rings },
		.bursts = { &session->counters, &session->tracer },
		.roster = { &session->options.targets, &session->counters, warnings },
	};
	// Each thread needs descriptors for each processor.
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if ((err = plan(session, warnings)) ||
	    (err = rings_open(
		     &session->rings, &session->events,
		     (size_t)(sample_bytes_per_ns(session) * USUAL_PAUSE_NS * RING_MARGIN))))
		return err;
	rings_describe(&session->events, &session->records);
	if (session->budget.limits.wants_traces)
		start_tracing(session, warnings);
	if ((err = options->command ? roster_follow_command(&session->roster, options->command)
	                            : roster_follow_targets(&session->roster, &session->records)) ||
	    (options->perf_data && (err = open_perf_data(session))))
		return err;
	session->start_time = session->poll_time = session->fork_time = clock_now();
	session->next_survey = session->start_time + FIRST_SURVEY_NS;
	session->budget.can_burst &= !session->counters.is_lean;
	meter_start(&session->meter);
	return NULL;
}

struct pgokit_error *session_close(struct session *session)
{
	FILE *file = TAKE(session->perf_data);

	counters_free(&session->counters);
	tracer_free(&session->tracer);
	rings_free(&session->rings);
	roster_free(&session->roster);
	buffer_free(&session->records);
	if (file && (ferror(file) | fclose(file)))
		return error_system(errno, "Could not write %s", session->options.perf_data);
	return NULL;
}
