#include "base/threads/ordered_output.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/threads/pool.h"

enum {
	MAX_HELD_BYTES = 2 << 20
};

struct queue {
	const struct ordered_output *job;
	struct writer *writers;
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
	atomic_size_t turn; // the part that may use the output
	_Atomic(struct pgokit_error *) err;
};

struct writer {
	struct buffer held; // first, so that its hook can find the rest
	struct buffer held_warnings;
	struct queue *queue;
	size_t part;
};

static void wait_for_turn(const struct writer *writer)
{
	struct queue *queue = writer->queue;

	pthread_mutex_lock(&queue->lock);
	while (queue->turn != writer->part)
		pthread_cond_wait(&queue->turn_changed, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
}

static void pass_on(struct writer *writer)
{
	void (*const drain)(struct buffer *) = writer->held.drain;

	wait_for_turn(writer);
	if (!writer->queue->err && writer->queue->job->out)
		buffer_move(writer->queue->job->out, &writer->held);
	writer->held.len = 0;
	writer->held.drain = drain;
}

static void drain_held(struct buffer *held)
{
	struct writer *writer = (struct writer *)held;

	if (writer->queue->turn == writer->part || held->len >= MAX_HELD_BYTES)
		pass_on(writer);
}

static void hold_warning(void *context, const char *message)
{
	buffer_bytes(context, message, strlen(message) + 1);
}

static struct pgokit_error *give_warnings(const struct writer *writer)
{
	const struct buffer *held = &writer->held_warnings;

	for (size_t next = 0; !held->failed && next < held->len;
	     next += strlen(held->data + next) + 1)
		warning(writer->queue->job->warnings, "%s", held->data + next);
	return buffer_error(held);
}

static void write_part(void *context, unsigned worker, size_t index)
{
	struct queue *queue = context;
	struct writer *writer = &queue->writers[worker];
	const struct warnings warnings = { hold_warning, &writer->held_warnings };
	struct pgokit_error *err = NULL;

	writer->queue = queue;
	writer->part = index;
	writer->held.drain = drain_held;
	writer->held_warnings.len = 0;
	if (!queue->err)
		err = queue->job->write_part(
			queue->job->context,
			&(struct output_part){ index, worker, &writer->held, &warnings });
	pass_on(writer);
	struct pgokit_error *lost = queue->err ? NULL : give_warnings(writer);
	if (!queue->err)
		queue->err = err ? TAKE(err) : TAKE(lost);
	error_free(err);
	error_free(lost);

	pthread_mutex_lock(&queue->lock);
	queue->turn++;
	pthread_cond_broadcast(&queue->turn_changed);
	pthread_mutex_unlock(&queue->lock);
}

struct pgokit_error *write_in_order(const struct ordered_output *job)
{
	const unsigned threads = (unsigned)max_u64(1, min_u64(job->threads, job->part_count));
	AUTO_FREE struct writer *writers = mem_array(threads, sizeof(*writers));
	struct queue queue = { .job = job,
		               .writers = writers,
		               .lock = PTHREAD_MUTEX_INITIALIZER,
		               .turn_changed = PTHREAD_COND_INITIALIZER };

	if (!writers)
		return error_no_memory();
	pool_run(threads, job->part_count, write_part, &queue);
	for (unsigned i = 0; i < threads; i++) {
		buffer_free(&writers[i].held);
		buffer_free(&writers[i].held_warnings);
	}
	return queue.err;
}
