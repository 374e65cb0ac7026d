#include "perf/source/namesakes.h"

#include <inttypes.h>

#include "sample/add.h"

enum {
	MAX_WARNINGS = 10
};

struct contest {
	const struct sample_function *winner, *second; // `second` is NULL if there is one version
	size_t losers;
	uint64_t lost;
};

struct contests {
	struct contest *items;
	size_t len, capacity;
	struct table by_name;
};

static void contests_free(struct contests *contests)
{
	free(contests->items);
	table_free(&contests->by_name);
}

static uint64_t version_key(const struct sample_function *function)
{
	return function->name->hash ^ mix_u64(function->checksum);
}

bool namesakes_add(struct sample_profile *profile, const struct sample_profile *part,
                   const char *path, struct table *origins)
{
	FOR_EACH(function, &part->functions)
		if (!table_has(origins, version_key(*function)) &&
		    !table_add(origins, version_key(*function), path))
			return false;
	return sample_add_profile(profile, part, 1);
}

static bool enter(struct contests *contests, const struct sample_function *function)
{
	size_t index;

	if (!table_get_index(&contests->by_name, function->name->hash, &index))
		return VECTOR_PUSH(contests, (struct contest){ .winner = function }) &&
		       table_add_index(&contests->by_name, function->name->hash, contests->len - 1);
	struct contest *contest = &contests->items[index];
	const struct sample_function *loser = function;
	if (function->total > contest->winner->total) {
		loser = contest->winner;
		contest->winner = function;
	}
	if (!contest->second || loser->total > contest->second->total)
		contest->second = loser;
	contest->losers++;
	contest->lost = saturating_add(contest->lost, loser->total);
	return true;
}

static bool is_winner(void *context, const struct sample_function *function)
{
	const struct contests *contests = context;
	size_t index;

	return table_get_index(&contests->by_name, function->name->hash, &index) &&
	       contests->items[index].winner == function;
}

static int compare_losses(const void *a, const void *b)
{
	const struct contest *x = a, *y = b;

	return x->lost != y->lost ? COMPARE(y->lost, x->lost)
	                          : COMPARE(x->winner->name->hash, y->winner->name->hash);
}

static void warn_of_losses(const struct contests *contests, const struct table *origins,
                           const struct warnings *warnings)
{
	size_t count = 0;

	FOR_EACH(contest, contests)
		if (contest->second && ++count <= MAX_WARNINGS)
			warning(warnings,
			        "%s: %zu different functions have this name; kept that of %s with "
			        "a "
			        "count of %" PRIu64 ", and left out %" PRIu64
			        " in %s%s; a profile of one binary keeps its own",
			        contest->winner->name->text, contest->losers + 1,
			        (const char *)table_get(origins, version_key(contest->winner)),
			        contest->winner->total, contest->lost,
			        (const char *)table_get(origins, version_key(contest->second)),
			        contest->losers > 1 ? " and others" : "");
	if (count > MAX_WARNINGS)
		warning(warnings, "the same goes for %zu more names, which lose less",
		        count - MAX_WARNINGS);
}

bool namesakes_choose(struct sample_profile *profile, const struct table *origins,
                      const struct warnings *warnings)
{
	AUTO(contests_free) struct contests contests = { 0 };

	FOR_EACH(function, &profile->functions)
		if (!enter(&contests, *function))
			return false;
	sample_profile_filter(profile, is_winner, &contests);
	mem_sort(contests.items, contests.len, sizeof(*contests.items), compare_losses);
	warn_of_losses(&contests, origins, warnings);
	if (!(profile->flags & SAMPLE_PROBES))
		FOR_EACH(function, &profile->functions)
			(*function)->checksum = 0;
	return true;
}
