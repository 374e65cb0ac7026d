#include "perf/trace/tracer.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "perf/trace/watcher.h"

enum {
	// This is large enough for the whole numbers in perf records to express smaller weights.
	USUAL_WEIGHT = 8,
	// Traces start at random times, so the weight of one is inversely proportional to the time
	// that it spans. One that would need more than this factor is dropped, because timer
	// samples measure code between such frequent system calls better.
	MAX_STRETCH = 10,
	// The weight of missed attempts passes to the next trace, but only that of this many.
	MAX_CARRIED = 4,
	// A trace stands for at most this many wakes, so that a single one cannot swamp the rest.
	MAX_WAKES = 32,
};

// The event ID of traces. The kernel numbers its own events from 1, and never gets this far.
static const uint64_t trace_id = UINT64_C(1) << 62;

struct tracer_post {
	struct tracer *tracer;
	pthread_t thread;
	unsigned processor;
	int fd;
	double progress; // toward the next attempt, which is due at 1
	double owed;     // the weight of the wakes since the last trace
	struct watcher watcher;
};

struct pgokit_error *tracer_open(struct tracer *tracer, pid_t own_child, struct buffer *out)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.size = sizeof(event),
		.sample_period = 1,
		.sample_type = SYNTHESIZED_FIELDS | PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
		.exclude_kernel = true,
		.sample_id_all = true,
	};
	AUTO_FREE struct stop_counts *stops = mem_array(1, sizeof(*stops));

	if (!stops)
		return error_no_memory();
	int stop = eventfd(0, EFD_CLOEXEC);
	if (stop < 0)
		return error_system(errno, "eventfd");
	*tracer = (struct tracer){ .is_open = true,
		                   .stop = stop,
		                   .own_child = own_child,
		                   .stops = TAKE(stops),
		                   .busy = PTHREAD_RWLOCK_INITIALIZER,
		                   .lock = PTHREAD_MUTEX_INITIALIZER,
		                   .pace = { 1, 1 } };
	synthesize_event(&event, trace_id, out);
	return NULL;
}

static void write_trace(const struct watcher *watcher, double weight, struct buffer *out)
{
	struct sample_head head = watcher->sample.head;
	uint64_t count = watcher->trace.branch_count;
	double stretch = TRACE_INSTRUCTIONS /
	                 (double)(watcher->trace.instruction_count + watcher->trace.delay);
	// Rounding at random keeps the sum of the weights right.
	double chance = (double)(mix_u64(head.time) >> 32) * 0x1p-32;

	if (!count || stretch > MAX_STRETCH)
		return;
	uint64_t period = (uint64_t)(USUAL_WEIGHT * weight * stretch + chance);
	if (!period)
		return;
	head.id = trace_id;
	head.header.size =
		(uint16_t)(sizeof(head) + sizeof(period) + sizeof(count) + count * BRANCH_SIZE);
	buffer_bytes(out, &head, sizeof(head));
	buffer_bytes(out, &period, sizeof(period));
	buffer_bytes(out, &count, sizeof(count));
	char *entries = buffer_extend(out, count * BRANCH_SIZE);
	// A perf branch stack lists the newest branch first.
	for (; entries && count--; entries += BRANCH_SIZE)
		memcpy(entries, &watcher->branches[count], BRANCH_SIZE);
}

static void note_attempt(struct tracer_post *post, enum watch_outcome outcome)
{
	struct tracer *tracer = post->tracer;

	tracer->tally.attempts++;
	if (outcome == WATCH_MISSED) {
		tracer->tally.misses++;
		post->owed =
			fmin(post->owed, MAX_CARRIED * tracer->pace.weight / tracer->pace.share);
		return;
	}
	if (outcome == WATCH_TRACED)
		write_trace(&post->watcher, post->owed, &tracer->records);
	if (outcome == WATCH_REFUSED) {
		tracer->tally.refusals++;
		tracer->tally.refused_process = (pid_t)post->watcher.sample.head.pid;
	}
	post->owed = 0;
}

// Returns false once the tracer is closing.
static bool serve_one_wake(struct tracer_post *post)
{
	struct tracer *tracer = post->tracer;
	struct pollfd awaited[] = { { post->fd, POLLIN, 0 }, { tracer->stop, POLLIN, 0 } };
	bool is_due = post->progress >= 1;

	if (is_due)
		watcher_get_ready(&post->watcher);
	if (poll(awaited, ARRAY_LEN(awaited), -1) < 0)
		return errno == EINTR;
	if (awaited[1].revents || awaited[0].revents != POLLIN)
		return false;
	uint64_t deadline = tracer->deadline;
	if (deadline && clock_now() > deadline)
		return true;
	enum watch_outcome outcome = WATCH_MISSED;
	if (is_due && pthread_rwlock_tryrdlock(&tracer->busy) == 0) {
		outcome = watcher_trace(&post->watcher);
		pthread_rwlock_unlock(&tracer->busy);
	}
	pthread_mutex_lock(&tracer->lock);
	tracer->tally.wakes++;
	post->owed = fmin(post->owed + tracer->pace.weight, MAX_WAKES * tracer->pace.weight);
	post->progress += tracer->pace.share - is_due;
	if (is_due)
		note_attempt(post, outcome);
	pthread_mutex_unlock(&tracer->lock);
	return true;
}

static void *keep_watch(void *context)
{
	struct tracer_post *post = context;

	if (!watcher_enter(&post->watcher, post->processor))
		return NULL;
	while (serve_one_wake(post))
		;
	watcher_leave(&post->watcher);
	return NULL;
}

struct pgokit_error *tracer_watch(struct tracer *tracer, unsigned processor, int fd,
                                  const struct perf_event_mmap_page *ring)
{
	AUTO_FREE struct tracer_post *post = mem_array(1, sizeof(*post));
	int errnum;

	if (!post || !VECTOR_RESERVE(&tracer->posts, tracer->posts.len + 1))
		return error_no_memory();
	post->tracer = tracer;
	post->processor = processor;
	post->fd = fd;
	post->progress = 1;
	post->watcher.ring = ring;
	post->watcher.stops = tracer->stops;
	post->watcher.own_child = tracer->own_child;
	struct pgokit_error *err = lookahead_open(&post->watcher.lookahead);
	if (!err && (errnum = pthread_create(&post->thread, NULL, keep_watch, post)))
		err = error_system(errnum, "cannot start a thread");
	if (err)
		lookahead_free(&post->watcher.lookahead);
	else
		tracer->posts.items[tracer->posts.len++] = TAKE(post);
	return err;
}

void tracer_hold(struct tracer *tracer)
{
	if (tracer->is_open)
		pthread_rwlock_wrlock(&tracer->busy);
}

void tracer_release(struct tracer *tracer)
{
	if (tracer->is_open)
		pthread_rwlock_unlock(&tracer->busy);
}

void tracer_set_pace(struct tracer *tracer, struct tracer_pace pace)
{
	pthread_mutex_lock(&tracer->lock);
	tracer->pace = pace;
	pthread_mutex_unlock(&tracer->lock);
}

struct tracer_tally tracer_collect(struct tracer *tracer, struct buffer *out)
{
	pthread_mutex_lock(&tracer->lock);
	struct tracer_tally tally = tracer->tally;
	buffer_str(out, buffer_contents(&tracer->records));
	out->failed |= tracer->records.failed;
	tracer->records.len = 0;
	pthread_mutex_unlock(&tracer->lock);
	return tally;
}

void tracer_free(struct tracer *tracer)
{
	if (!tracer->is_open)
		return;
	eventfd_write(tracer->stop, 1);
	FOR_EACH(post, &tracer->posts) {
		pthread_join((*post)->thread, NULL);
		lookahead_free(&(*post)->watcher.lookahead);
		free(*post);
	}
	close(tracer->stop);
	free(tracer->stops);
	free((void *)tracer->posts.items);
	buffer_free(&tracer->records);
	*tracer = (struct tracer){ 0 };
}
