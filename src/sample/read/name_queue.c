#include "sample/read/name_queue.h"

#include "sample/prefetch.h"

bool sample_name_queue_flush(struct sample_name_queue *queue, struct sample_profile *profile)
{
	const struct table *cache =
		profile->shared_name_cache ? profile->shared_name_cache : &profile->name_cache;
	size_t missing = 0;

	FOR_EACH(item, queue)
		table_prefetch(cache, item->key);
	FOR_EACH(item, queue)
		if ((*item->out = table_get(cache, item->key)))
			prefetch_bytes(*item->out, sizeof(struct name) + item->text.len);
	FOR_EACH(item, queue)
		if (!*item->out || !str_equal(name_str(*item->out), item->text))
			queue->items[missing++] = *item;
	queue->len = 0;
	return sample_intern_names(profile, queue->items, missing);
}
