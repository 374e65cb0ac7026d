#include "perf/record/session.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/resource.h>

#include "perf/clock.h"
#include "perf/trace/sampled_state.h"
#include "perf/trace/task_files.h"
#include "perf/trace/thread_state.h"

enum {
	SHORTEST_PAUSE_NS = 4000000,
	USUAL_PAUSE_NS = 20000000,
	LONGEST_PAUSE_NS = 100000000, // A build can fill a ring with mappings in not much longer.
	FIRST_SURVEY_NS = 10000000,
	SURVEY_NS = 500000000,
	SURVEY_RATIO = 1000,       // Surveys take at most the inverse of this share of the time.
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
	uint64_t pause = (uint64_t)fmin(fmax(budget_pause(&session->budget), USUAL_PAUSE_NS),
	                                fmin(LONGEST_PAUSE_NS, roomy));

	pause = min_u64(pause, max_u64(age / 2, SHORTEST_PAUSE_NS));
	return pause / 2 + mix_u64(now) % pause;
}

static uint64_t own_thread_time(void)
{
	return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

// Returns the processor time that it took us.
static uint64_t run_burst(const struct session *session, uint64_t length)
{
	uint64_t start = own_thread_time();
	struct timespec span = clock_span(min_u64(length, LONGEST_PAUSE_NS));

	if (!length)
		return 0;
	counters_switch_burst(&session->counters, true);
	nanosleep(&span, NULL);
	counters_switch_burst(&session->counters, false);
	return own_thread_time() - start;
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

static struct pgokit_error *survey_if_due(struct session *session, bool is_last)
{
	uint64_t now = clock_now(), start = own_thread_time();

	if (session->options.command ||
	    (!is_last && !session->is_over && now < session->next_survey))
		return NULL;
	struct pgokit_error *err = roster_survey(&session->roster);
	session->next_survey = now + max_u64(SURVEY_NS, SURVEY_RATIO * (own_thread_time() - start));
	session->is_over = session->is_over && !session->roster.strangers.len;
	return err;
}

static double growth(uint64_t before, uint64_t now)
{
	return now > before ? (double)(now - before) : 0;
}

// `activity` holds what the poll itself has seen, and gets the rest from the running totals.
static void account(struct session *session, struct activity activity, struct tracer_tally tally)
{
	const struct counters *counters = &session->counters;
	const struct session_readings before = session->readings;
	struct session_readings *now = &session->readings;

	now->program = counters_read(counters, TRACKER).time;
	now->timed = counters->is_bursting ? before.timed : now->program;
	if (activity.toggling > 0)
		now->timed = counters_read(counters, BURST_TIMER).time;
	now->switches = session->roster.switches;
	now->tally = tally;
	now->main_time = own_thread_time();
	now->own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);

	double main_time = growth(before.main_time, now->main_time);
	activity.program = growth(before.program, now->program);
	activity.timed = growth(before.timed, now->timed);
	activity.switches = growth(before.switches, now->switches);
	activity.wakes = growth(before.tally.wakes, tally.wakes);
	activity.attempts = growth(before.tally.attempts, tally.attempts);
	activity.polling = main_time - activity.tracing - activity.toggling;
	activity.tracing += fmax(growth(before.own_time, now->own_time) - main_time, 0);
	budget_account(&session->budget, &activity, clock_now());
	if (session->budget.is_bursting && !counters->is_bursting) {
		counters_start_bursting(&session->counters);
		now->timed = 0;
	}
	if (session->tracer.is_open)
		tracer_set_pace(&session->tracer, budget_pace(&session->budget));
}

struct pgokit_error *session_poll(struct session *session, bool is_last)
{
	AUTO(ring_news_free) struct ring_news news = { 0 };
	uint64_t pause = clock_now() - session->poll_time;
	struct activity activity = { 0 };
	struct tracer_tally tally = { 0 };
	struct pgokit_error *err;

	if (!is_last)
		activity.toggling =
			(double)run_burst(session, budget_burst(&session->budget, pause));
	session->poll_time = clock_now();
	session->is_over = !session->options.command && !counters_prune(&session->counters);
	if ((err = rings_drain(&session->rings, &session->records, &news)) ||
	    (err = roster_update(&session->roster, &news, &session->records)) ||
	    (err = survey_if_due(session, is_last)))
		return err;
	session->is_over = session->is_over && !session->counters.sets[TRACKER].len;
	if (is_last)
		add_total_lost(session);

	uint64_t start = own_thread_time();
	if (session->tracer.is_open)
		tally = tracer_collect(&session->tracer, &session->records);
	if (session->records.len)
		synthesize_round(&session->records);
	if ((err = pass_on(session)))
		return err;
	activity.tracing = session->tracer.is_open ? (double)(own_thread_time() - start) : 0;
	session->samples += news.samples;
	activity.samples = (double)news.samples;
	activity.ended_threads = (double)news.ended.len;
	activity.inherited_counters = (double)(news.started.len * session->rings.len *
	                                       (EVENT_KINDS - session->counters.is_bursting));
	account(session, activity, tally);
	return NULL;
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
	session->start_time = session->poll_time = clock_now();
	session->next_survey = session->start_time + FIRST_SURVEY_NS;
	session->readings.main_time = own_thread_time();
	session->readings.own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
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
