// Compiler tests depend on the exact hotness that llvm-profdata derives from a seed, and it uses
// rand(). This file therefore reproduces glibc's rand(), the lagged Fibonacci generator x[n] = x[n
// - 31] + x[n - 3], on every system and without global state.
#include "memprof/merge.h"

enum {
	LONG_LAG = 31,
	SHORT_LAG = 3,
	WARM_UP_STEPS = 310,
};

struct generator {
	uint32_t state[LONG_LAG];
	size_t step;
};

static bool next_bit(struct generator *generator)
{
	size_t step = generator->step++;
	uint32_t *sum = &generator->state[(step + SHORT_LAG) % LONG_LAG];

	*sum += generator->state[step % LONG_LAG];
	return *sum >> 1 & 1;
}

static struct generator seeded_generator(uint32_t seed)
{
	struct generator generator = { .state = { seed } };

	for (size_t i = 1; i < LONG_LAG; i++) {
		int64_t word = INT64_C(16807) * (int32_t)generator.state[i - 1] % INT32_MAX;
		generator.state[i] = (uint32_t)(word < 0 ? word + INT32_MAX : word);
	}
	while (generator.step < WARM_UP_STEPS)
		next_bit(&generator);
	return generator;
}

void memprof_randomize_hotness(struct memprof_profile *profile, uint32_t seed)
{
	struct generator generator = seeded_generator(seed);
	struct memprof_allocation *all = profile->allocations.items;

	FOR_EACH(function, &profile->functions) {
		FOR_EACH(allocation, &function->allocations) {
			uint64_t *values = all[allocation - all].info.values;
			bool is_cold = next_bit(&generator);
			values[MEMPROF_TOTAL_LIFETIME] = is_cold ? UINT64_MAX : 0;
			values[MEMPROF_TOTAL_LIFETIME_DENSITY] = is_cold ? 0 : UINT64_MAX;
		}
	}
}
