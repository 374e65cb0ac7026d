#include "sample/read/name_queue.h"

#include "sample/prefetch.h"

bool sample_name_queue_add(struct sample_name_queue *queue, struct sample_profile *profile,
                           struct str text, const struct name **out)
{
	uint64_t key = str_hash(text);

	table_prefetch(&profile->name_cache, key);
	queue->items[queue->len++] = (struct sample_queued_name){ text, key, out };
	return queue->len < SAMPLE_NAME_QUEUE_SIZE || sample_name_queue_flush(queue, profile);
}

bool sample_name_queue_flush(struct sample_name_queue *queue, struct sample_profile *profile)
{
	FOR_EACH(item, queue)
		if ((*item->out = table_get(&profile->name_cache, item->key)))
			prefetch_bytes(*item->out, sizeof(struct name) + item->text.len);
	FOR_EACH(item, queue)
		if (!(*item->out && str_equal(name_str(*item->out), item->text)) &&
		    !(*item->out = sample_name(profile, item->text)))
			return false;
	queue->len = 0;
	return true;
}
