#include "instr/merge/shared_sums.h"

#include "base/numbers.h"

enum {
	MEMORY_FOR_ALL_SETS = 32 << 20,
	BYTES_PER_SITE = 64, // a guess, for a few values
};

static size_t usable_sets(struct instr_places size)
{
	uint64_t bytes = 1 + (uint64_t)size.counters * sizeof(uint64_t) + size.bitmap +
	                 (uint64_t)size.sites * BYTES_PER_SITE;

	return (size_t)max_u64(1, min_u64(MAX_SETS_OF_SUMS, MEMORY_FOR_ALL_SETS / bytes));
}

static bool find_free_set(const struct shared_sums *shared, size_t usable, size_t *set)
{
	if (*set < usable && !shared->sets[*set].is_lent)
		return true;
	for (*set = 0; *set < usable; ++*set)
		if (!shared->sets[*set].is_lent)
			return true;
	return false;
}

struct instr_sums *shared_sums_borrow(struct shared_sums *shared, struct instr_places size,
                                      size_t *set)
{
	size_t usable = usable_sets(size);

	pthread_mutex_lock(&shared->lock);
	while (!find_free_set(shared, usable, set))
		pthread_cond_wait(&shared->returned, &shared->lock);
	shared->sets[*set].is_lent = true;
	pthread_mutex_unlock(&shared->lock);
	if (instr_sums_reserve(&shared->sets[*set].sums, size))
		return &shared->sets[*set].sums;
	shared_sums_return(shared, *set);
	return NULL;
}

void shared_sums_return(struct shared_sums *shared, size_t set)
{
	pthread_mutex_lock(&shared->lock);
	shared->sets[set].is_lent = false;
	pthread_cond_broadcast(&shared->returned);
	pthread_mutex_unlock(&shared->lock);
}

struct instr_sums *shared_sums_combine(struct shared_sums *shared,
                                       const struct instr_record_table *record_table)
{
	struct instr_sums *total = &shared->sets[0].sums;

	if (!instr_sums_reserve(total, record_table->size))
		return NULL;
	for (size_t set = 1; set < MAX_SETS_OF_SUMS; set++) {
		if (!instr_sums_combine(total, &shared->sets[set].sums, record_table))
			return NULL;
		instr_sums_free(&shared->sets[set].sums);
	}
	return total;
}

void shared_sums_free(struct shared_sums *shared)
{
	for (size_t set = 0; set < MAX_SETS_OF_SUMS; set++)
		instr_sums_free(&shared->sets[set].sums);
}
