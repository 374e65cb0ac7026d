// A sample profile in memory. It knows no file format.
//
// Functions are told apart by the MD5 of their names, as in LLVM, so a profile that has only
// hashes matches one that has names. Every array inside a function is kept sorted, which makes
// look-ups binary searches and adding two functions one pass. See add.h for adding, order.h for
// the order of output, and summary.h for totals.
//
// Calls that return a pointer or a bool give NULL or false when memory runs out; the profile is
// then fit only to be freed. Nothing here locks: a profile belongs to one thread at a time.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/numbers.h"
#include "format/names/names.h"

enum {
	// No inlinee is more levels than this below its top-level function, so code may recurse.
	// Readers refuse deeper input, and whoever nests functions must do the same.
	SAMPLE_MAX_DEPTH = 1024,
	SAMPLE_MAX_LINE = 0xffff,
};

enum sample_flag {
	SAMPLE_CONTEXTS = 1 << 0,          // top-level functions are keyed by their callers too
	SAMPLE_PROBES = 1 << 1,            // lines are pseudo-probes, and functions have checksums
	SAMPLE_PREINLINED = 1 << 2,        // attributes hold inlining decisions
	SAMPLE_FS_DISCRIMINATORS = 1 << 3, // flow-sensitive
	SAMPLE_PARTIAL = 1 << 4,           // a function without samples need not be cold
	SAMPLE_UNIQUE_SUFFIXES = 1 << 5,   // some hashes are of names that contain ".__uniq."
};

enum sample_attribute {
	SAMPLE_WAS_INLINED = 1,
	SAMPLE_SHOULD_INLINE = 2,
	SAMPLE_COPIED_INTO_BASE = 4,
};

// An array in the profile's arena. FOR_EACH works on it. To remove items, close the gap and lower
// `len`. Adding an item may move the others.
#define SAMPLE_ARRAY(type)                                                                         \
	{                                                                                          \
		typeof(type) *items;                                                               \
		uint32_t len, capacity;                                                            \
	}

struct sample_location {
	uint32_t line; // counted from the function's first line, or a probe's number
	uint32_t discriminator;
};

struct sample_target {
	const struct name *name;
	uint64_t count;
};

struct sample_targets SAMPLE_ARRAY(struct sample_target); // by the hash of the name

struct sample_line {
	struct sample_location location;
	uint64_t count;
	struct sample_targets targets;
};

struct sample_lines SAMPLE_ARRAY(struct sample_line); // by location

struct sample_inlinee {
	struct sample_location location;
	struct sample_function *function;
};

// By location, then the hash of the name, then checksum.
struct sample_inlinees SAMPLE_ARRAY(struct sample_inlinee);

struct sample_frame {
	const struct name *name;
	struct sample_location location; // of its call to the next frame
};

// Outermost first, without the function itself: [main:3 @ f:1 @ g] is g with two callers.
struct sample_callers {
	const struct sample_frame *items;
	size_t len;
};

#define SAMPLE_NO_CALLERS ((struct sample_callers){ 0 })

// A top-level function or an inlined copy of one. Its address never changes.
struct sample_function {
	const struct name *name;
	uint64_t total; // includes inlinees; files state it, so it need not be the sum of the lines
	uint64_t head;  // calls from outside; files hold it only for top-level functions
	uint64_t checksum; // of the control flow in a probe profile, or 0
	struct sample_lines lines;
	struct sample_inlinees inlinees;
	struct sample_lines vtables;   // `targets` are the types seen at a call; `count` is 0
	struct sample_callers callers; // only at the top level of a profile with contexts
	uint32_t attributes;           // enum sample_attribute
};

struct sample_function_list {
	struct sample_function **items;
	size_t len, capacity;
};

// Set `names` and zero the rest to get an empty profile. Profiles that are added to each other
// must use pools that outlive both.
struct sample_profile {
	struct name_pool *names; // borrowed; threads may share it
	uint32_t flags;          // enum sample_flag
	bool saturated;          // a sum did not fit in 64 bits
	// In order of creation. It may be reordered, but only the calls below add and remove.
	struct sample_function_list functions;
	// All that the program has, sampled or not; sorted by text and unique. Some may be known
	// only by hash, so see symbol_list.h for searching it.
	struct name_list symbols;

	struct table function_index;
	struct table name_cache;
	struct arena arena;
};

// Names

// Interns a name, computing its MD5 only the first time that this profile sees it. A name that is
// a decimal number stands for that hash, which is how text files spell MD5 names.
const struct name *sample_name(struct sample_profile *profile, struct str text);

// A name known only by its hash. Its text is the hash in decimal.
const struct name *sample_name_from_hash(struct sample_profile *profile, uint64_t hash);

bool sample_name_is_hash(const struct name *name);

// Locations

static inline uint64_t sample_location_key(struct sample_location location)
{
	return (uint64_t)location.line << 32 | location.discriminator;
}

static inline int sample_location_compare(struct sample_location a, struct sample_location b)
{
	return COMPARE(sample_location_key(a), sample_location_key(b));
}

// Looking up. `hash` is name->hash, or name_hash() of the text. NULL means absent.

struct sample_function *sample_find_function(const struct sample_profile *profile, uint64_t hash,
                                             struct sample_callers callers);

// `lines` is a function's `lines` or `vtables`.
struct sample_line *sample_find_line(const struct sample_lines *lines,
                                     struct sample_location location);

// A view of the functions inlined at one call site. An indirect call can have several.
struct sample_inlinees sample_find_inlinees(const struct sample_function *caller,
                                            struct sample_location location);

struct sample_function *sample_find_inlinee(const struct sample_function *caller,
                                            struct sample_location location, uint64_t hash);

// Finding, or else creating with no samples. Creating in rising order is the cheapest.

// `callers` is copied.
struct sample_function *sample_get_function(struct sample_profile *profile, const struct name *name,
                                            struct sample_callers callers);
struct sample_line *sample_get_line(struct sample_profile *profile, struct sample_lines *lines,
                                    struct sample_location location);
struct sample_target *sample_get_target(struct sample_profile *profile, struct sample_line *line,
                                        const struct name *name);
struct sample_function *sample_get_inlinee(struct sample_profile *profile,
                                           struct sample_function *caller,
                                           struct sample_location location,
                                           const struct name *name);

// Like sample_get_function(), but the checksum must match too. So the profile can come to hold
// several versions of a function, until sample_profile_settle() chooses among them.
struct sample_function *sample_get_version(struct sample_profile *profile, const struct name *name,
                                           struct sample_callers callers, uint64_t checksum);

// An empty function that is not yet part of the profile.
struct sample_function *sample_new_function(struct sample_profile *profile,
                                            const struct name *name);

// Makes room for `total` items in a SAMPLE_ARRAY.
#define SAMPLE_RESERVE(profile, array, total)                                                      \
	((total) <= (array)->capacity ||                                                           \
	 sample_grow(profile, (void *)&(array)->items, (array)->len, &(array)->capacity, total,    \
	             sizeof(*(array)->items)))

bool sample_grow(struct sample_profile *profile, void *address_of_items, size_t len,
                 uint32_t *capacity, size_t total, size_t item_size);

// *sum += count * weight, saturating.
static inline void sample_add_count(struct sample_profile *profile, uint64_t *sum, uint64_t count,
                                    uint64_t weight)
{
	if (__builtin_mul_overflow(count, weight, &count) ||
	    __builtin_add_overflow(*sum, count, sum)) {
		*sum = UINT64_MAX;
		profile->saturated = true;
	}
}

// Removes the top-level functions for which `keep` is false, in one pass that preserves order.
// They stay readable until the profile is reset. `keep` must not add functions.
void sample_profile_filter(struct sample_profile *profile,
                           bool (*keep)(void *context, const struct sample_function *function),
                           void *context);

// Removes all the top-level functions, likewise. The caller frees the list's `items`.
struct sample_function_list sample_profile_take_functions(struct sample_profile *profile);

// Empties the profile, and keeps its memory and its cache of names for the next file.
void sample_profile_reset(struct sample_profile *profile);
void sample_profile_free(struct sample_profile *profile);
