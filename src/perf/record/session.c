#include "perf/record/session.h"

#include <errno.h>
#include <sys/resource.h>
#include <time.h>

enum {
	DRAIN_NS = 10000000,    // the usual pause between polls
	HURRIED_NS = 2000000,   // the pause while another trace is due
	FIRST_COST_NS = 500000, // the assumed cost of a trace, until one has been measured
	SWITCHING_NS = 100000,  // what being stopped and woken costs a thread
	MAX_SAVED_TRACES = 4,   // Unused credit is kept for at most this many traces.
};

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

uint64_t session_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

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

static void start_tracing(struct session *session, const struct warnings *warnings)
{
	struct pgokit_error *err;

	if (!session->options.trace_overhead || recorder_has_branches(&session->recorder))
		return;
	if ((err = tracer_open(&session->tracer, &session->records))) {
		warning(warnings, "taking no branch traces: %s", err->message);
		error_free(err);
		return;
	}
	session->is_tracing = true;
}

// Traces are rationed by a token bucket. Each sample stands for some processor time of the program,
// and `trace_overhead` percent of that becomes credit. So a program that mostly waits is not slowed
// by more than that share either. Every trace is charged the average cost rather than its own, or
// else code that is cheap to follow would get more traces.
static struct pgokit_error *trace(struct session *session, uint64_t new_samples)
{
	const struct sample_head *sample = &session->recorder.latest;
	int64_t price = (int64_t)session->usual_cost;
	uint64_t time = new_samples * SECOND_NS / session->recorder.event.sample_freq;

	session->credit += (int64_t)(time * session->options.trace_overhead / 100);
	session->credit = session->credit > MAX_SAVED_TRACES * price ? MAX_SAVED_TRACES * price
	                                                             : session->credit;
	if (!new_samples || session->credit < price)
		return NULL;
	uint64_t start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
	bool is_taken = tracer_take(&session->tracer, sample, &session->records);
	struct pgokit_error *err = pass_on(session);
	uint64_t cost = read_clock(CLOCK_PROCESS_CPUTIME_ID) - start;
	if (is_taken)
		session->usual_cost = (7 * session->usual_cost + cost + SWITCHING_NS) / 8;
	session->credit -= is_taken ? price : (int64_t)cost;
	return err;
}

// The pause varies, so that it does not fall into step with something periodic in the program.
uint64_t session_pause(const struct session *session)
{
	bool is_due = session->is_tracing && session->new_samples &&
	              session->credit >= (int64_t)session->usual_cost;
	uint64_t pause = is_due ? HURRIED_NS : DRAIN_NS;

	return pause / 2 + mix_u64(session_now()) % pause;
}

struct pgokit_error *session_poll(struct session *session, bool is_last)
{
	session->new_samples = recorder_drain(&session->recorder, &session->records);
	if (is_last)
		recorder_total_lost(&session->recorder, &session->records);
	struct pgokit_error *err = pass_on(session);
	return err || is_last || !session->is_tracing ? err : trace(session, session->new_samples);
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

struct pgokit_error *session_open(struct session *session, const struct session_options *options,
                                  struct collector *collector, const struct warnings *warnings)
{
	struct pgokit_error *err;
	struct rlimit files;

	*session = (struct session){ .options = *options,
		                     .collector = collector,
		                     .usual_cost = FIRST_COST_NS };
	// Each thread needs a descriptor for each processor.
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if ((err = recorder_start(&session->recorder, options->pid, options->is_running,
	                          options->frequency, warnings, &session->records)) ||
	    (options->perf_data && (err = open_perf_data(session))))
		return err;
	start_tracing(session, warnings);
	return NULL;
}

struct pgokit_error *session_close(struct session *session, const struct warnings *warnings)
{
	FILE *file = TAKE(session->perf_data);

	if (session->tracer.refusal)
		warning(warnings,
		        "took no branch traces, so the profile is rougher: ptrace: %s; see "
		        "kernel.yama.ptrace_scope and CAP_SYS_PTRACE, or give --trace-overhead=0",
		        strerror(session->tracer.refusal));
	recorder_free(&session->recorder);
	tracer_free(&session->tracer);
	buffer_free(&session->records);
	if (file && (ferror(file) | fclose(file)))
		return error_system(errno, "Could not write %s", session->options.perf_data);
	return NULL;
}
