#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/memory.h"

// Some systems give new threads far less stack than the main one, and readers recurse.
enum {
	STACK_SIZE = 8 << 20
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
