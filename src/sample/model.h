// A sample profile in memory, independent of any file format.
//
// As in LLVM, a function is identified by the MD5 of its name, so a profile that has only hashes
// matches one that has names. Every array inside a function is kept sorted, so a look-up is a
// binary search, and adding two functions takes one pass. See add.h for adding, order.h for the
// order of output, and summary.h for totals.
//
// Calls that return a pointer or a bool return NULL or false when memory runs out. After that the
// profile may only be freed. A profile has no lock, so use it from one thread at a time.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/numbers.h"
#include "format/names/names.h"

enum {
	// The deepest inlining below a top-level function. The limit makes recursion over inlinees
	// safe. Readers refuse deeper input, and any code that nests functions must too.
	SAMPLE_MAX_DEPTH = 1024,
	SAMPLE_MAX_LINE = 0xffff,
	SAMPLE_MAX_WANTED_NAMES = 128,
};

enum sample_flag {
	SAMPLE_CONTEXTS = 1 << 0,          // top-level functions are keyed by their callers too
	SAMPLE_PROBES = 1 << 1,            // lines are pseudo-probes, and functions have checksums
	SAMPLE_PREINLINED = 1 << 2,        // attributes hold inlining decisions
	SAMPLE_FS_DISCRIMINATORS = 1 << 3, // discriminators are flow-sensitive (FS-AFDO)
	SAMPLE_PARTIAL = 1 << 4,           // a function without samples need not be cold
	SAMPLE_UNIQUE_SUFFIXES = 1 << 5,   // some hashes are of names that contain ".__uniq."
};

// These bits are LLVM's ContextAttributeMask.
enum sample_attribute {
	SAMPLE_WAS_INLINED = 1,
	SAMPLE_SHOULD_INLINE = 2,
	SAMPLE_COPIED_INTO_BASE = 4, // the function's context-free profile also has these samples
};

// An array in the profile's arena. FOR_EACH works on it. To remove items, close the gap and lower
// `len`. Adding an item may move the others.
#define SAMPLE_ARRAY(type)                                                                         \
	{                                                                                          \
		typeof(type) *items;                                                               \
		uint32_t len, capacity;                                                            \
	}

// A position within a function, like LLVM's LineLocation.
struct sample_location {
	uint32_t line; // the offset from the function's first line, or a pseudo-probe's ID
	uint32_t discriminator;
};

struct sample_target {
	const struct name *name;
	uint64_t count;
};

struct sample_targets SAMPLE_ARRAY(struct sample_target); // sorted by the name's hash

struct sample_line {
	struct sample_location location;
	uint64_t count;
	struct sample_targets targets;
};

struct sample_lines SAMPLE_ARRAY(struct sample_line); // sorted by location

struct sample_inlinee {
	struct sample_location location;
	struct sample_function *function;
};

// Inlinees are sorted by location, then by the hash of the name, then by checksum.
struct sample_inlinees SAMPLE_ARRAY(struct sample_inlinee);

struct sample_frame {
	const struct name *name;
	struct sample_location location; // of its call to the next frame
};

// The calling context of a function, outermost caller first. It excludes the function itself: the
// context [main:3 @ f:1 @ g] is the function g with two callers.
struct sample_callers {
	const struct sample_frame *items;
	size_t len;
};

#define SAMPLE_NO_CALLERS ((struct sample_callers){ 0 })

// A top-level function or an inlined instance of one, like LLVM's FunctionSamples. Its address
// never changes.
struct sample_function {
	const struct name *name;
	// The total includes inlinees. It comes from the file, so it need not be the sum of the
	// lines.
	uint64_t total;
	uint64_t head;     // head samples (entries); files hold them only for top-level functions
	uint64_t checksum; // the CFG checksum in a pseudo-probe profile, or 0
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

// Set `names` and zero the rest to get an empty profile. When one profile is added to another, the
// name pools of both must outlive both profiles.
struct sample_profile {
	struct name_pool *names;   // borrowed; threads may share it
	uint32_t flags;            // enum sample_flag
	bool saturated;            // a sum did not fit in 64 bits
	bool has_passed_functions; // some have gone to the sum of a merge instead (merge/feed.h)
	// The top-level functions, in order of creation. Callers may reorder the list, but must add
	// and remove functions only through the calls below.
	struct sample_function_list functions;
	// The profile symbol list: all symbols of the program, sampled or not. It is sorted by text
	// and has no duplicates. Some may be known only by hash, so search it with symbol_list.h.
	struct name_list symbols;

	struct table function_index;
	struct table name_cache;
	const struct table *shared_name_cache; // tried first, unless it is NULL
	struct arena arena;
};

// Names

// Interns a name, computing its MD5 only the first time that this profile sees it. A name that is
// a decimal number stands for that hash, which is how text files spell MD5 names.
const struct name *sample_name(struct sample_profile *profile, struct str text);

struct sample_wanted_name {
	struct str text;
	uint64_t key; // str_hash() of the text
	const struct name **out;
};

// Like sample_name(), but computes the MD5 of all the new names together, which is faster. `len` is
// at most SAMPLE_MAX_WANTED_NAMES.
bool sample_intern_names(struct sample_profile *profile, const struct sample_wanted_name *wanted,
                         size_t len);

// Interns a name that is known only by its MD5. Its text is the hash in decimal.
const struct name *sample_name_from_hash(struct sample_profile *profile, uint64_t hash);

bool sample_name_is_hash(const struct name *name);

// Text profiles write an MD5 name as a decimal number without leading zeros.
bool sample_parse_hash(struct str text, uint64_t *hash);

// Empties the profile's cache of names into one that profiles with the same pool share.
bool sample_move_name_cache(struct sample_profile *profile, struct table *shared);

// Locations

static inline uint64_t sample_location_key(struct sample_location location)
{
	return (uint64_t)location.line << 32 | location.discriminator;
}

static inline int sample_location_compare(struct sample_location a, struct sample_location b)
{
	return COMPARE(sample_location_key(a), sample_location_key(b));
}

// The sample_find_ functions return NULL if the item is absent. `hash` is name->hash, or
// name_hash() of the name's text.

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

// The sample_get_ functions find an item, or create it with no samples. Creating items in sorted
// order is cheapest.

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

// Like sample_get_function(), but the checksum must match too. A profile can therefore hold several
// versions of a function, until sample_profile_settle() chooses one.
struct sample_function *sample_get_version(struct sample_profile *profile, const struct name *name,
                                           struct sample_callers callers, uint64_t checksum);

// Allocates an empty function in the profile's arena, without adding it to the profile.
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

// Removes and returns all the top-level functions, which stay readable until the profile is reset.
// The caller frees the list's `items`.
struct sample_function_list sample_profile_take_functions(struct sample_profile *profile);

// Empties the profile, and keeps its memory and its cache of names for the next file.
void sample_profile_reset(struct sample_profile *profile);
void sample_profile_free(struct sample_profile *profile);
