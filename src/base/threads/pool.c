#include "base/threads/pool.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"

enum {
	// Some systems give new threads far less stack than the main one, and readers recurse.
	STACK_SIZE = 8 << 20,
	// Starting a thread takes about a tenth of the time of copying this much.
	BYTES_FOR_A_THREAD = 4 << 20,
	// The work is limited by memory bandwidth, so more threads cost more than they gain.
	MAX_DEFAULT_THREADS = 16,
	MAX_THREADS = 256,
};

struct pool {
	atomic_size_t next_task;
	size_t task_count;
	void (*run)(void *context, unsigned worker, size_t task);
	void *context;
};

struct worker {
	struct pool *pool;
	unsigned index;
	pthread_t thread;
};

unsigned pool_processor_count(void)
{
#ifdef __linux__
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		return (unsigned)CPU_COUNT(&allowed);
#endif
	long online = sysconf(_SC_NPROCESSORS_ONLN);
	return online > 0 ? (unsigned)online : 1;
}

unsigned pool_choose_threads(uint64_t wanted)
{
	return (unsigned)(wanted ? min_u64(wanted, MAX_THREADS)
	                         : min_u64(pool_processor_count(), MAX_DEFAULT_THREADS));
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	struct pool *pool = worker->pool;
	size_t task;

	while ((task = atomic_fetch_add(&pool->next_task, 1)) < pool->task_count)
		pool->run(pool->context, worker->index, task);
	return NULL;
}

void pool_run(unsigned worker_count, size_t task_count,
              void (*run)(void *context, unsigned worker, size_t task), void *context)
{
	struct pool pool = { .task_count = task_count, .run = run, .context = context };
	AUTO_FREE struct worker *workers = mem_array(worker_count, sizeof(*workers));
	pthread_attr_t attributes;
	unsigned started = 1;

	if (workers && pthread_attr_init(&attributes) == 0) {
		pthread_attr_setstacksize(&attributes, STACK_SIZE);
		for (; started < worker_count; started++) {
			struct worker *worker = &workers[started];
			*worker = (struct worker){ .pool = &pool, .index = started };
			if (pthread_create(&worker->thread, &attributes, work, worker) != 0)
				break;
		}
		pthread_attr_destroy(&attributes);
	}
	work(&(struct worker){ .pool = &pool });
	for (unsigned i = 1; i < started; i++)
		pthread_join(workers[i].thread, NULL);
}

unsigned pool_threads_for(unsigned threads, uint64_t bytes)
{
	return (unsigned)max_u64(1, min_u64(threads, bytes / BYTES_FOR_A_THREAD));
}

struct pipeline {
	const struct pool_stages *stages;
	void *context;
	char *batches;
	pthread_mutex_t claiming;
	size_t claimed;
	atomic_bool is_over;
	// Batch n commits when turns[n % worker_count] is posted. Each worker holds one batch at
	// most, so no two wait for the same turn.
	sem_t *turns;
	unsigned worker_count;
	struct pgokit_error *err;
};

static bool run_batch(struct pipeline *pipeline, void *batch)
{
	const struct pool_stages *stages = pipeline->stages;
	struct pgokit_error *err = NULL;
	bool is_found = false;

	pthread_mutex_lock(&pipeline->claiming);
	if (!pipeline->is_over)
		err = stages->claim(pipeline->context, batch, &is_found);
	if (err || !is_found)
		pipeline->is_over = true;
	size_t number = pipeline->claimed;
	pipeline->claimed += err || is_found;
	pthread_mutex_unlock(&pipeline->claiming);
	if (!err && !is_found)
		return false;

	if (!err)
		err = stages->prepare(pipeline->context, batch);
	while (sem_wait(&pipeline->turns[number % pipeline->worker_count]) != 0)
		continue; // A signal interrupted the wait.
	if (pipeline->err)
		error_free(err);
	else if ((pipeline->err = err ? err : stages->commit(pipeline->context, batch)))
		pipeline->is_over = true;
	sem_post(&pipeline->turns[(number + 1) % pipeline->worker_count]);
	return true;
}

// Batches lie a cache line apart, so that their threads do not contend for one.
static size_t batch_stride(const struct pool_stages *stages)
{
	return (stages->batch_size / 64 + 2) * 64;
}

static void run_batches(void *context, unsigned worker, size_t task)
{
	struct pipeline *pipeline = context;
	void *batch = pipeline->batches + task * batch_stride(pipeline->stages);

	(void)worker;
	while (run_batch(pipeline, batch))
		continue;
	pipeline->stages->release(batch);
}

struct pgokit_error *pool_run_in_order(unsigned worker_count, const struct pool_stages *stages,
                                       void *context)
{
	worker_count = worker_count ? worker_count : 1;
	AUTO_FREE char *batches = mem_array(worker_count, batch_stride(stages));
	AUTO_FREE sem_t *turns = mem_array(worker_count, sizeof(*turns));
	struct pipeline pipeline = { .stages = stages,
		                     .context = context,
		                     .batches = batches,
		                     .claiming = PTHREAD_MUTEX_INITIALIZER,
		                     .turns = turns,
		                     .worker_count = worker_count };

	if (!batches || !turns)
		return error_no_memory();
	for (unsigned i = 0; i < worker_count; i++)
		sem_init(&turns[i], 0, i == 0);
	pool_run(worker_count, worker_count, run_batches, &pipeline);
	for (unsigned i = 0; i < worker_count; i++)
		sem_destroy(&turns[i]);
	return pipeline.err;
}
