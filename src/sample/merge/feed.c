#include "sample/merge/feed.h"

#include "sample/add.h"

// Sharing names stops all other readers, so it waits until this many have collected.
enum {
	MANY_NAMES = 512
};

void sample_feed_enter(struct sample_feed *feed)
{
	struct sample_merger *merger = feed->outlet.merger;

	if (!merger)
		return;
	if (feed->outlet.is_all_or_nothing)
		sample_feed_hold(feed);
	pthread_rwlock_rdlock(&merger->name_cache_lock);
	feed->part->shared_name_cache = &merger->name_cache;
}

static bool share_names(struct sample_feed *feed)
{
	struct sample_merger *merger = feed->outlet.merger;

	if (feed->part->name_cache.len < MANY_NAMES)
		return true;
	pthread_rwlock_wrlock(&merger->name_cache_lock);
	bool done = sample_move_name_cache(feed->part, &merger->name_cache);
	pthread_rwlock_unlock(&merger->name_cache_lock);
	return done;
}

static bool pass_functions(struct sample_feed *feed)
{
	struct sample_merger *merger = feed->outlet.merger;
	struct sample_profile *part = feed->part;
	uint64_t weight = feed->outlet.weight;
	uint32_t flags = part->flags;

	if (!feed->batch.functions.len && !part->functions.len)
		return true;
	sample_batch_sort_targets(&feed->batch);
	pthread_mutex_lock(&merger->lock);
	bool failed = merger->failed ||
	              !sample_outline_sum_add(&merger->outlines, &feed->batch, weight, part) ||
	              !sample_add_profile(&merger->sum, part, weight);
	merger->failed = failed;
	pthread_mutex_unlock(&merger->lock);
	sample_batch_clear(&feed->batch);
	sample_profile_reset(part);
	part->flags = flags;
	part->has_passed_functions = true;
	return !failed;
}

struct pgokit_error *sample_feed_leave(struct sample_feed *feed, struct pgokit_error *err)
{
	if (!feed->outlet.merger)
		return err;
	feed->part->shared_name_cache = NULL;
	pthread_rwlock_unlock(&feed->outlet.merger->name_cache_lock);
	if (!err && !(share_names(feed) && (feed->is_holding || pass_functions(feed))))
		return error_no_memory();
	return err;
}

void sample_feed_hold(struct sample_feed *feed)
{
	struct sample_merger *merger = feed->outlet.merger;

	if (!merger || feed->is_holding)
		return;
	feed->is_holding = true;
	feed->own_arena = feed->part->arena;
	pthread_mutex_lock(&merger->lock);
	while (merger->held_files == ARRAY_LEN(merger->file_arenas))
		pthread_cond_wait(&merger->file_released, &merger->lock);
	feed->part->arena = merger->file_arenas[merger->held_files];
	merger->file_arenas[merger->held_files++] = (struct arena){ 0 };
	pthread_mutex_unlock(&merger->lock);
}

struct pgokit_error *sample_feed_finish(struct sample_feed *feed)
{
	return !feed->is_holding || pass_functions(feed) ? NULL : error_no_memory();
}

static void release_file(struct sample_feed *feed)
{
	struct sample_merger *merger = feed->outlet.merger;
	struct sample_profile *part = feed->part;

	// After an error, the part still has functions in the arena.
	free((void *)sample_profile_take_functions(part).items);
	table_free(&part->function_index);
	arena_reset(&part->arena);
	pthread_mutex_lock(&merger->lock);
	merger->file_arenas[--merger->held_files] = part->arena;
	pthread_cond_signal(&merger->file_released);
	pthread_mutex_unlock(&merger->lock);
	part->arena = feed->own_arena;
}

void sample_feed_free(struct sample_feed *feed)
{
	if (feed->is_holding)
		release_file(feed);
	sample_batch_free(&feed->batch);
}
