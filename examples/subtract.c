// Subtracts one profile from another, to leave what a program did after some moment. For example,
// take a server's profile once it has started and again under load, and optimise for the load
// alone.
//
//     cc subtract.c $(pkg-config --cflags --libs pgokit) -o subtract
//     ./subtract later.profdata earlier.profdata load.profdata
//
// It works on instrumentation and on sample profiles. No count goes below 0, so the totals of
// samples add up only if the second profile really is part of the first. MC/DC bitmaps and temporal
// traces do not count anything, so they stay as they are in the first profile.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <pgokit/pgokit.h>

// In each function below, `part` is the record to subtract from `whole`, or NULL if there is none.

struct place {
	uint32_t offset, discriminator;
};

static void print_warning(void *context, const char *message)
{
	fprintf(context, "warning: %s\n", message);
}

static void fail(const char *message)
{
	fprintf(stderr, "error: %s\n", message);
	exit(1);
}

static void check(struct pgokit_error *error)
{
	if (error)
		fail(pgokit_error_get_message(error));
}

static void *allocate(size_t length, size_t size)
{
	void *memory = calloc(length + 1, size);

	if (!memory)
		fail("out of memory");
	return memory;
}

static uint64_t minus(uint64_t whole, uint64_t part)
{
	return whole > part ? whole - part : 0;
}

static uint64_t order_of(struct place place)
{
	return (uint64_t)place.offset << 32 | place.discriminator;
}

static bool is_instrumented(const struct pgokit_function *function)
{
	return pgokit_function_get_kind(function) == PGOKIT_KIND_INSTRUMENTATION;
}

static bool is_same_code(const struct pgokit_function *a, const struct pgokit_function *b)
{
	struct pgokit_caller left, right;
	size_t index = 0, a_length, b_length;

	for (; pgokit_function_get_caller(a, index, &left); index++)
		if (!pgokit_function_get_caller(b, index, &right) || left.guid != right.guid ||
		    left.offset != right.offset || left.discriminator != right.discriminator)
			return false;
	pgokit_function_get_counters(a, &a_length);
	pgokit_function_get_counters(b, &b_length);
	return !pgokit_function_get_caller(b, index, &right) && a_length == b_length &&
	       pgokit_function_get_kind(a) == pgokit_function_get_kind(b) &&
	       pgokit_function_get_guid(a) == pgokit_function_get_guid(b) &&
	       pgokit_function_get_hash(a) == pgokit_function_get_hash(b);
}

static const struct pgokit_function *find_match(const struct pgokit_profile *profile,
                                                const struct pgokit_function *function)
{
	const struct pgokit_function *found = NULL;

	do
		found = pgokit_profile_find_guid(profile, pgokit_function_get_guid(function),
		                                 found);
	while (found && !is_same_code(found, function));
	return found;
}

static void subtract_counters(struct pgokit_draft *draft, const struct pgokit_function *whole,
                              const struct pgokit_function *part)
{
	size_t length;
	const uint64_t *counters = pgokit_function_get_counters(whole, &length);
	// A record that is only marked as hot or warm has a total of 0, and no real counts.
	bool has_counts =
		part && pgokit_function_get_total(whole) && pgokit_function_get_total(part);
	const uint64_t *taken = has_counts ? pgokit_function_get_counters(part, &length) : NULL;
	uint64_t *rest = allocate(length, sizeof(*rest));

	for (size_t i = 0; i < length; i++)
		rest[i] = minus(counters[i], taken ? taken[i] : 0);
	check(pgokit_draft_set_counters(draft, rest, length));
	free(rest);
	const uint8_t *bitmap = pgokit_function_get_bitmap(whole, &length);
	check(pgokit_draft_set_bitmap(draft, bitmap, length));
}

// A site can have the value 0 several times, and `skipped` says how many of those to pass over.
static uint64_t count_of(const struct pgokit_function *function, enum pgokit_value_kind kind,
                         size_t site, uint64_t value, size_t skipped)
{
	struct pgokit_value found;

	for (size_t i = 0; pgokit_function_get_value(function, kind, site, i, &found); i++)
		if (found.value == value && skipped-- == 0)
			return found.count;
	return 0;
}

// Sites come in order, so `*site` only ever moves forward.
static bool seek_site(const struct pgokit_function *function, enum pgokit_value_kind kind,
                      struct place wanted, size_t *site)
{
	struct place at;
	size_t length;

	for (; pgokit_function_get_site(function, kind, *site, &at.offset, &at.discriminator,
	                                &length);
	     ++*site)
		if (order_of(at) >= order_of(wanted))
			return order_of(at) == order_of(wanted);
	return false;
}

static void subtract_sites(struct pgokit_draft *draft, const struct pgokit_function *whole,
                           const struct pgokit_function *part, enum pgokit_value_kind kind)
{
	size_t other = 0, length;
	struct place at;

	for (size_t site = 0;
	     pgokit_function_get_site(whole, kind, site, &at.offset, &at.discriminator, &length);
	     site++) {
		struct pgokit_value *rest = allocate(length, sizeof(*rest));
		size_t kept = 0, outsiders = 0;

		if (is_instrumented(whole))
			other = site;
		bool is_shared = part && seek_site(part, kind, at, &other);
		for (size_t i = 0; pgokit_function_get_value(whole, kind, site, i, &rest[kept]);
		     i++) {
			struct pgokit_value *value = &rest[kept];
			size_t earlier = value->value ? 0 : outsiders++;
			uint64_t taken =
				is_shared ? count_of(part, kind, other, value->value, earlier) : 0;
			value->count = minus(value->count, taken);
			kept += value->count || !taken; // A value that is used up goes.
		}
		check(pgokit_draft_add_site(draft, kind, at.offset, at.discriminator, rest, kept));
		free(rest);
	}
}

static void subtract_lines(struct pgokit_draft *draft, const struct pgokit_function *whole,
                           const struct pgokit_function *part)
{
	struct place at;
	uint64_t samples;
	size_t other = 0;

	for (size_t i = 0;
	     pgokit_function_get_line(whole, i, &at.offset, &at.discriminator, &samples); i++) {
		uint64_t taken = 0;
		if (part && seek_site(part, PGOKIT_VALUE_CALL_TARGET, at, &other))
			pgokit_function_get_line(part, other, &at.offset, &at.discriminator,
			                         &taken);
		check(pgokit_draft_add_line(draft, at.offset, at.discriminator,
		                            minus(samples, taken)));
	}
}

// Inlinees come in order too, but an indirect call can have several at one place.
static const struct pgokit_function *seek_inlinee(const struct pgokit_function *caller,
                                                  const struct pgokit_function *wanted,
                                                  struct place place, size_t *first)
{
	const struct pgokit_function *found;
	struct place at;

	for (size_t i = *first;
	     (found = pgokit_function_get_inlinee(caller, i, &at.offset, &at.discriminator)) &&
	     order_of(at) <= order_of(place);
	     i++) {
		if (order_of(at) < order_of(place))
			*first = i + 1;
		else if (is_same_code(found, wanted))
			return found;
	}
	return NULL;
}

static void subtract(struct pgokit_draft *draft, const struct pgokit_function *whole,
                     const struct pgokit_function *part);

static void subtract_inlinees(struct pgokit_draft *draft, const struct pgokit_function *whole,
                              const struct pgokit_function *part)
{
	const struct pgokit_function *callee;
	struct pgokit_draft *inlinee;
	struct place at;
	size_t first = 0;

	for (size_t i = 0;
	     (callee = pgokit_function_get_inlinee(whole, i, &at.offset, &at.discriminator)); i++) {
		check(pgokit_draft_add_inlinee(draft, at.offset, at.discriminator,
		                               pgokit_function_get_name(callee),
		                               pgokit_function_get_guid(callee),
		                               pgokit_function_get_hash(callee), &inlinee));
		subtract(inlinee, callee, part ? seek_inlinee(part, callee, at, &first) : NULL);
	}
}

static void subtract(struct pgokit_draft *draft, const struct pgokit_function *whole,
                     const struct pgokit_function *part)
{
	struct pgokit_caller caller;

	subtract_sites(draft, whole, part, PGOKIT_VALUE_CALL_TARGET);
	subtract_sites(draft, whole, part, PGOKIT_VALUE_MEMOP_SIZE);
	subtract_sites(draft, whole, part, PGOKIT_VALUE_VTABLE);
	if (is_instrumented(whole)) {
		subtract_counters(draft, whole, part);
		return;
	}
	for (size_t i = 0; pgokit_function_get_caller(whole, i, &caller); i++)
		check(pgokit_draft_add_caller(draft, &caller));
	check(pgokit_draft_set_attributes(draft, pgokit_function_get_attributes(whole)));
	check(pgokit_draft_set_total(draft, minus(pgokit_function_get_total(whole),
	                                          part ? pgokit_function_get_total(part) : 0)));
	check(pgokit_draft_set_head_samples(
		draft, minus(pgokit_function_get_head_samples(whole),
	                     part ? pgokit_function_get_head_samples(part) : 0)));
	subtract_lines(draft, whole, part);
	subtract_inlinees(draft, whole, part);
}

static void subtract_profiles(struct pgokit_builder *builder, const struct pgokit_profile *whole,
                              const struct pgokit_profile *part)
{
	const struct pgokit_function *function = NULL;
	struct pgokit_draft *draft;
	size_t strays = 0;

	while ((function = pgokit_profile_next(whole, function))) {
		if (pgokit_function_get_kind(function) == PGOKIT_KIND_MEMPROF)
			continue;
		check(pgokit_builder_add_function(builder, pgokit_function_get_name(function),
		                                  pgokit_function_get_guid(function),
		                                  pgokit_function_get_hash(function), &draft));
		subtract(draft, function, find_match(part, function));
	}
	while ((function = pgokit_profile_next(part, function)))
		strays += !find_match(whole, function);
	if (strays)
		fprintf(stderr, "warning: the first profile lacks %zu of the second's records\n",
		        strays);
}

int main(int argc, char **argv)
{
	const struct pgokit_read_opts reading = { .size = sizeof(reading),
		                                  .warn = print_warning,
		                                  .warn_context = stderr };
	const struct pgokit_write_opts writing = { .size = sizeof(writing),
		                                   .flags = PGOKIT_WRITE_VTABLE_SYMBOLS };
	struct pgokit_builder_opts building = { .size = sizeof(building),
		                                .warn = print_warning,
		                                .warn_context = stderr };
	// A profile of a shorter run may lack the kinds of record that these flags announce.
	const uint32_t incidental = PGOKIT_PROFILE_MEMPROF | PGOKIT_PROFILE_CONTEXT_SENSITIVE |
	                            PGOKIT_PROFILE_PREINLINED | PGOKIT_PROFILE_PARTIAL |
	                            PGOKIT_PROFILE_UNIQUE_SUFFIXES;
	struct pgokit_profile *whole, *part;
	struct pgokit_builder *builder;

	if (argc != 4)
		fail("usage: subtract WHOLE PART OUTPUT");
	check(pgokit_profile_open_file(argv[1], &reading, &whole));
	check(pgokit_profile_open_file(argv[2], &reading, &part));
	if (pgokit_profile_next(part, NULL) &&
	    ((pgokit_profile_get_flags(whole) ^ pgokit_profile_get_flags(part)) & ~incidental))
		fail("the two profiles are of different kinds");
	if (pgokit_profile_get_flags(whole) & PGOKIT_PROFILE_BYTE_COVERAGE)
		fail("a coverage profile says what ran but not how often, so nothing can be "
		     "subtracted");
	building.like = whole;
	check(pgokit_builder_new(&building, &builder));
	subtract_profiles(builder, whole, part);
	check(pgokit_builder_write_file(builder, &writing, argv[3]));
	pgokit_builder_free(builder);
	pgokit_profile_free(part);
	pgokit_profile_free(whole);
	return 0;
}
