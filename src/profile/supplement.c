#include "profile/supplement.h"

#include <md5.h>

#include "instr/summarize.h"
#include "sample/summary.h"

#define UNIQUE_SUFFIX ".__uniq."

enum {
	HEADROOM = 3, // a scaled function's largest count is this many times the threshold
	RELEASE_WITH_HOT_MARKS = 12,  // a hot mark sets all the counters
	RELEASE_WITH_WARM_MARKS = 16, // a mark sets only the first counter
};

// What the samples say about a function that has counters.
struct evidence {
	struct instr_record *record; // NULL if several static functions have the symbol
	const struct name *symbol;   // as the samples spell it; NULL if they never do
	uint64_t entries, max_count;
};

// Maps a static function's name in the sample profile, which is the plain symbol, to its record in
// the instrumentation profile, which is named "file;symbol".
struct alias {
	struct evidence *function;
	struct evidence shared; // stands in when the symbol is ambiguous
};

struct supplement {
	const struct sample_profile *samples;
	const struct supplement_options *options;
	bool samples_are_unique; // their static functions have unique suffixes
	VECTOR(struct evidence *) functions;
	struct table by_name, aliases;
	uint64_t hot_count, cold_count; // of the counters
	struct buffer symbol;
	struct arena arena;
};

static void supplement_free(struct supplement *s)
{
	free((void *)s->functions.items);
	table_free(&s->by_name);
	table_free(&s->aliases);
	buffer_free(&s->symbol);
	arena_free(&s->arena);
}

static const char *find_suffix(struct str name)
{
	return memmem(name.data, name.len, UNIQUE_SUFFIX, strlen(UNIQUE_SUFFIX));
}

// What -funique-internal-linkage-names appends: the MD5 of the file's name, in decimal.
static void print_unique_suffix(struct buffer *out, struct str file)
{
	uint8_t digest[MD5_DIGEST_LENGTH];
	char digits[40], *first = digits + sizeof(digits);
	MD5_CTX md5;

	MD5Init(&md5);
	MD5Update(&md5, (const uint8_t *)file.data, file.len);
	MD5Final(digest, &md5);
	for (bool more = true; more;) {
		unsigned rest = 0;
		more = false;
		for (size_t i = 0; i < sizeof(digest); i++) {
			rest = rest << 8 | digest[i];
			digest[i] = (uint8_t)(rest / 10);
			rest %= 10;
			more |= digest[i] != 0;
		}
		*--first = (char)('0' + rest);
	}
	buffer_text(out, UNIQUE_SUFFIX);
	buffer_bytes(out, first, (size_t)(digits + sizeof(digits) - first));
}

// Splits a static function's name into its file and its symbol. Up to LLVM 17 the separator was a
// colon instead of a semicolon. Objective-C method names contain colons too, and are recognised by
// their "[".
static bool split_static_name(struct str name, bool is_ir, struct str *file, struct str *symbol)
{
	return (str_split(name, ';', file, symbol) ||
	        (is_ir && !str_contains(name, "[") && str_split_last(name, ':', file, symbol))) &&
	       symbol->len;
}

static bool add_alias(struct supplement *s, struct evidence *function, struct str file,
                      struct str symbol)
{
	const char *suffix = find_suffix(symbol);

	if (suffix && !s->samples_are_unique)
		symbol.len = (size_t)(suffix - symbol.data);
	s->symbol.len = 0;
	buffer_str(&s->symbol, symbol);
	if (!suffix && s->samples_are_unique)
		print_unique_suffix(&s->symbol, file);
	uint64_t hash = name_hash(buffer_contents(&s->symbol));
	struct alias *alias = table_get(&s->aliases, hash);
	if (alias && alias->function == &alias->shared)
		return true;
	if (alias) {
		alias->function = &alias->shared;
		return VECTOR_PUSH(&s->functions, alias->function);
	}
	if (s->symbol.failed || !(alias = arena_zeroed(&s->arena, 1, sizeof(*alias))))
		return false;
	alias->function = function;
	return table_add(&s->aliases, hash, alias);
}

// Indexes the records by name. A name with several records (that is, several function hashes) is
// left out, because samples cannot tell them apart.
static bool index_functions(struct supplement *s, struct instr_profile *counters)
{
	for (size_t first = 0, end; first < counters->records.len; first = end) {
		struct instr_record *record = &counters->records.items[first];
		struct str file, symbol;
		end = instr_profile_name_end(counters, first);
		if (end > first + 1)
			continue;
		struct evidence *function = arena_zeroed(&s->arena, 1, sizeof(*function));
		if (!function || !VECTOR_PUSH(&s->functions, function) ||
		    !table_add(&s->by_name, record->name->hash, function))
			return false;
		function->record = record;
		if (split_static_name(name_str(record->name), counters->origin.flags & INSTR_IR,
		                      &file, &symbol) &&
		    !add_alias(s, function, file, symbol))
			return false;
	}
	return true;
}

// Attributes the samples of a function and its inlinees to instrumented functions. An inlinee
// without counters of its own was inlined before instrumentation, so its lines belong to `owner`,
// the nearest caller that has counters. `owner` may be NULL.
static void gather(const struct supplement *s, const struct sample_function *function,
                   struct evidence *owner, bool is_inlined)
{
	struct evidence *own = table_get(&s->by_name, function->name->hash);
	const struct alias *alias = own ? NULL : table_get(&s->aliases, function->name->hash);

	if (alias)
		own = alias->function;
	if (own && (own->record || !is_inlined)) {
		owner = own;
		owner->symbol = function->name;
	}
	if (owner) {
		if (own)
			owner->entries = saturating_add(
				owner->entries, sample_entry_estimate(s->samples, function));
		FOR_EACH(line, &function->lines)
			owner->max_count = max_u64(owner->max_count, line->count);
	}
	FOR_EACH(inlinee, &function->inlinees)
		gather(s, inlinee->function, owner, true);
}

// Gives the record a pseudo count, which makes the compiler ignore its counters and treat the
// function as hot or warm. Releases before 16 have no mark for warm functions.
static void mark(struct instr_record *record, bool is_hot, unsigned release)
{
	if (!release || release >= RELEASE_WITH_WARM_MARKS)
		record->counters[0] = is_hot ? INSTR_PSEUDO_HOT : INSTR_PSEUDO_WARM;
	else if (is_hot)
		for (size_t i = 0; i < record->shape.counters; i++)
			record->counters[i] = INSTR_PSEUDO_HOT;
}

// count * numerator / denominator, exact unless the product passes 64 bits.
static uint64_t scaled(uint64_t count, uint64_t numerator, uint64_t denominator)
{
	uint64_t product;

	if (!__builtin_mul_overflow(count, numerator, &product))
		return min_u64(product / denominator, INSTR_MAX_COUNT);
	double estimate = (double)count / (double)denominator * (double)numerator;
	return estimate < 0x1p64 ? (uint64_t)estimate : INSTR_MAX_COUNT;
}

static void raise_record(const struct supplement *s, struct instr_record *record, bool is_hot)
{
	uint64_t max = instr_record_max(record);
	uint64_t goal = saturating_multiply(is_hot ? s->hot_count : s->cold_count, HEADROOM);
	size_t len = record->shape.counters, zeros = 0;

	if (max > s->cold_count || len < s->options->min_counters || instr_record_is_pseudo(record))
		return;
	for (size_t i = 0; i < len; i++)
		zeros += !record->counters[i];
	float zero_share = (float)zeros / (float)len;
	if (!max || zero_share > s->options->max_zero_share) {
		mark(record, is_hot, s->options->release);
	} else if (goal > max) {
		for (size_t i = 0; i < len; i++)
			record->counters[i] = scaled(record->counters[i], goal, max);
		for (size_t i = 0; i < instr_shape_site_count(&record->shape); i++)
			FOR_EACH(value, &record->sites[i])
				value->count = scaled(value->count, goal, max);
	}
}

static struct pgokit_error *find_thresholds(struct supplement *s,
                                            const struct instr_profile *counters)
{
	AUTO(summary_free) struct summary summary = { 0 };
	struct pgokit_error *err;

	FOR_EACH(record, &counters->records)
		instr_summary_add(&summary, record, NULL);
	if ((err = summary_finish(&summary, summary_default_cutoffs, SUMMARY_DEFAULT_CUTOFF_COUNT)))
		return err;
	s->hot_count = summary_threshold(&summary, SUMMARY_HOT_CUTOFF);
	s->cold_count = s->options->cold_count ? s->options->cold_count
	                                       : summary_threshold(&summary, SUMMARY_COLD_CUTOFF);
	return NULL;
}

struct pgokit_error *supplement_counters(struct instr_profile *counters,
                                         const struct sample_profile *samples,
                                         const struct summary *sample_summary,
                                         const struct supplement_options *options,
                                         const struct warnings *warnings)
{
	AUTO(supplement_free) struct supplement s = { .samples = samples, .options = options };
	uint64_t hot_samples = summary_threshold(sample_summary, SUMMARY_HOT_CUTOFF);
	uint64_t warm_samples = summary_threshold(sample_summary, SUMMARY_COLD_CUTOFF);
	struct pgokit_error *err;

	if (options->release && options->release < RELEASE_WITH_HOT_MARKS)
		return error_new(ERROR_UNSUPPORTED,
		                 "LLVM %u cannot read supplemented profiles, which came with %d",
		                 options->release, RELEASE_WITH_HOT_MARKS);
	if ((err = find_thresholds(&s, counters)))
		return err;
	FOR_EACH(function, &samples->functions)
		s.samples_are_unique |= sample_name_is_hash((*function)->name)
		                                ? (samples->flags & SAMPLE_UNIQUE_SUFFIXES) != 0
		                                : find_suffix(name_str((*function)->name)) != NULL;
	if (!index_functions(&s, counters))
		return error_no_memory();
	FOR_EACH(function, &samples->functions)
		gather(&s, *function, NULL, false);
	FOR_EACH(item, &s.functions) {
		const struct evidence *function = *item;
		uint64_t count = max_u64(function->entries, function->max_count);
		if (!function->symbol || count < warm_samples)
			continue;
		if (function->record)
			raise_record(&s, function->record, count >= hot_samples);
		else
			warning(warnings,
			        "Static function %s has multiple promoted names, cannot adjust "
			        "profile.",
			        function->symbol->text);
	}
	return NULL;
}
