#include "instr/merge/trace_sample.h"

#include <math.h>

#include "base/numbers.h"

static int compare_places(const void *left, const void *right)
{
	const struct sampled_trace *a = left, *b = right;

	return a->input != b->input ? COMPARE(a->input, b->input) : COMPARE(a->index, b->index);
}

static int compare_keys(const void *left, const void *right)
{
	const struct sampled_trace *a = left, *b = right;

	return a->key != b->key ? COMPARE(a->key, b->key) : compare_places(a, b);
}

static void prune(struct trace_sample *sample)
{
	mem_sort(sample->traces.items, sample->traces.len, sizeof(struct sampled_trace),
	         compare_keys);
	while (sample->traces.len > sample->capacity)
		free(sample->traces.items[--sample->traces.len].trace.name_hashes);
}

// Returns an exponentially distributed key with the rate `share`. An input may itself be a sample:
// if it kept 10 of 50 traces, each has a share of 5, and is weighted like five traces.
static double draw_key(size_t input, size_t index, double share)
{
	uint64_t bits = mix_u64(mix_u64(input + 1) + index);

	return -log(((double)(bits >> 12) + 0.5) * 0x1p-52) / share;
}

bool trace_sample_add(struct trace_sample *sample, const struct instr_profile *input,
                      uint64_t weight, size_t position)
{
	uint64_t seen = max_u64(input->traces_seen, input->traces.len);

	sample->seen = saturating_add(sample->seen, seen);
	for (size_t i = 0; i < input->traces.len; i++) {
		const struct instr_trace *trace = &input->traces.items[i];
		size_t len = (size_t)min_u64(trace->len, sample->max_length);
		if (!len)
			continue;
		AUTO_FREE uint64_t *hashes = mem_array(len, sizeof(*hashes));
		if (!hashes || !VECTOR_RESERVE(&sample->traces, sample->traces.len + 1))
			return false;
		memcpy(hashes, trace->name_hashes, len * sizeof(*hashes));
		sample->traces.items[sample->traces.len++] = (struct sampled_trace){
			{ saturating_multiply(trace->weight, weight), TAKE(hashes), len },
			draw_key(position, i, (double)seen / (double)input->traces.len),
			position,
			i,
		};
		if (sample->traces.len / 2 > sample->capacity)
			prune(sample);
	}
	return true;
}

bool trace_sample_finish(struct trace_sample *sample, struct instr_profile *out)
{
	prune(sample);
	mem_sort(sample->traces.items, sample->traces.len, sizeof(struct sampled_trace),
	         compare_places);
	out->traces_seen = sample->seen;
	FOR_EACH(kept, &sample->traces) {
		struct instr_trace copy = kept->trace;
		copy.name_hashes =
			arena_copy(&out->arena, copy.name_hashes, copy.len, sizeof(uint64_t));
		if (!copy.name_hashes || !VECTOR_PUSH(&out->traces, copy))
			return false;
	}
	return true;
}

void trace_sample_free(struct trace_sample *sample)
{
	FOR_EACH(kept, &sample->traces)
		free(kept->trace.name_hashes);
	free(sample->traces.items);
	*sample = (struct trace_sample){ 0 };
}
