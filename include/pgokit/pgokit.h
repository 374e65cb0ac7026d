/* libpgokit: reads, merges, builds and writes the profiles of every LLVM release.
 *
 * A call that can fail returns NULL on success, or an error that the caller frees; its results are
 * then left as they were. The library never prints, exits or installs signal handlers, and running
 * out of memory is an ordinary error. The path "-" means standard input or output.
 *
 * Option structs only ever grow at the end, and zero always means the default. Zero one, set `size`
 * to its sizeof, and set what you need; or pass NULL. An option that this release of the library
 * does not know is an error.
 */
#ifndef PGOKIT_PGOKIT_H
#define PGOKIT_PGOKIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PGOKIT_API __attribute__((visibility("default")))

/* The release of the library in use, such as "0.3.0". */
PGOKIT_API const char *pgokit_version(void);

/* Errors */

struct pgokit_error;

/* Later releases may add codes. */
enum pgokit_error_code {
	PGOKIT_ERROR_NO_MEMORY = 1,
	PGOKIT_ERROR_SYSTEM = 2,      /* a system call failed */
	PGOKIT_ERROR_INVALID = 3,     /* an input is damaged, or ends early */
	PGOKIT_ERROR_UNSUPPORTED = 4, /* an input or a request is well formed, but unknown */
	PGOKIT_ERROR_USAGE = 5        /* the request makes no sense */
};

PGOKIT_API enum pgokit_error_code pgokit_error_get_code(const struct pgokit_error *error);

/* For people: it names the file and the place, and may have several lines. Lasts as long as
 * `error`. */
PGOKIT_API const char *pgokit_error_get_message(const struct pgokit_error *error);

/* `error` may be NULL, as may the argument of the other calls that free. */
PGOKIT_API void pgokit_error_free(struct pgokit_error *error);

/* Options for reading */

enum pgokit_read_flag {
	/* Skip inputs that cannot be read, with a warning, unless none can. */
	PGOKIT_READ_SKIP_BAD_INPUTS = 1,
	/* Keep the counters of a truncated raw file if they are whole. */
	PGOKIT_READ_SALVAGE = 2,
	/* Merge front-end with IR-level profiles, and byte coverage with counts. */
	PGOKIT_READ_ALLOW_MIXED_KINDS = 4
};

struct pgokit_read_opts {
	size_t size;
	/* Gets each warning, on the thread that made the call. Whatever is dropped gets one. */
	void (*warn)(void *context, const char *message);
	void *warn_context;
	/* The program that wrote raw MemProf files. */
	const char *profiled_binary;
	/* For raw files without function records, one of these: the program whose DWARF has them,
	 * or the one whose sections do. */
	const char *debug_info;
	const char *binary_file;
	uint32_t threads; /* by default one for each processor, up to 16 */
	uint32_t flags;   /* a sum of enum pgokit_read_flag */
};

/* Profiles. An open profile never changes, so threads may share it. */

struct pgokit_profile;

/* Both read all of a profile of any kind and version, and add up the records that it repeats. They
 * keep none of their arguments. `name` is for messages. */
PGOKIT_API struct pgokit_error *pgokit_profile_open_file(const char *path,
                                                         const struct pgokit_read_opts *opts,
                                                         struct pgokit_profile **out);
PGOKIT_API struct pgokit_error *pgokit_profile_open_buffer(const char *name, const void *data,
                                                           size_t size,
                                                           const struct pgokit_read_opts *opts,
                                                           struct pgokit_profile **out);

/* A function's name as the profile spells it. The GUID counts only if the name is NULL. */
struct pgokit_function_key {
	const char *name;
	uint64_t guid;
};

/* Like pgokit_profile_open_file(), but the profile has the records of only `count` functions. One
 * that the file lacks is no error. From an indexed or extbinary file, only those records are read,
 * so damage to the others goes unseen. The file is closed before the call returns.
 *
 * The flags and the summary are those of the whole file; the summary is the stored one where only
 * part of the file is read. The release is judged by the records that were read. A builder does not
 * take such a profile as `like`. */
PGOKIT_API struct pgokit_error *
pgokit_profile_open_functions(const char *path, const struct pgokit_function_key *keys,
                              size_t count, const struct pgokit_read_opts *opts,
                              struct pgokit_profile **out);

PGOKIT_API void pgokit_profile_free(struct pgokit_profile *profile);

/* Later releases may add flags. */
enum pgokit_profile_flag {
	/* What the counts are. A profile has at most one of these three, and none if it is empty.
	 */
	PGOKIT_PROFILE_FRONT_END = 1 << 0, /* of clang -fprofile-instr-generate */
	PGOKIT_PROFILE_IR = 1 << 1,        /* of clang -fprofile-generate */
	PGOKIT_PROFILE_SAMPLES = 1 << 2,
	/* It has heap or data access records, alone or beside counters. */
	PGOKIT_PROFILE_MEMPROF = 1 << 3,

	/* The records whose hash has bit 60 were counted after inlining (-fcs-profile-generate). */
	PGOKIT_PROFILE_CONTEXT_SENSITIVE = 1 << 8,
	PGOKIT_PROFILE_ENTRY_FIRST = 1 << 9,    /* the first counter is the entry count */
	PGOKIT_PROFILE_LOOP_ENTRIES = 1 << 10,  /* the entries of loops are counted */
	PGOKIT_PROFILE_BYTE_COVERAGE = 1 << 11, /* a counter says only whether code ran */
	PGOKIT_PROFILE_ENTRY_ONLY = 1 << 12,    /* only the entries of functions are counted */

	PGOKIT_PROFILE_CALLING_CONTEXTS = 1 << 16,  /* sample records have callers */
	PGOKIT_PROFILE_PSEUDO_PROBES = 1 << 17,     /* offsets number probes, not lines */
	PGOKIT_PROFILE_PREINLINED = 1 << 18,        /* attributes hold inlining decisions */
	PGOKIT_PROFILE_FS_DISCRIMINATORS = 1 << 19, /* discriminators are flow-sensitive */
	PGOKIT_PROFILE_PARTIAL = 1 << 20,           /* code without samples need not be cold */
	PGOKIT_PROFILE_UNIQUE_SUFFIXES = 1 << 21    /* some GUIDs are of names with ".__uniq." */
};

/* A sum of enum pgokit_profile_flag. */
PGOKIT_API uint32_t pgokit_profile_get_flags(const struct pgokit_profile *profile);

/* The oldest release of LLVM whose format a merge would give these counters. It decides how tools
 * read front-end hashes and MC/DC bitmaps. It is 0 for samples, for text, which does not say, and
 * for formats before LLVM 11's. */
PGOKIT_API uint32_t pgokit_profile_get_llvm_release(const struct pgokit_profile *profile);

/* The largest `counts` counts make up `parts_per_million` of the total, and the smallest of them is
 * `min_count`. Compilers take that for hot at 990000, and for cold at 999999. */
struct pgokit_cutoff {
	uint64_t parts_per_million, min_count, counts;
};

/* What `pgokit show --detailed-summary` prints. Later releases may add members at the end. */
struct pgokit_summary {
	uint64_t functions;
	uint64_t counts; /* how many counters or sampled lines there are */
	uint64_t total, max_count;
	uint64_t max_function_count;         /* among first counters, or head samples */
	uint64_t max_internal_count;         /* among the other counters */
	const struct pgokit_cutoff *cutoffs; /* in rising order */
	size_t cutoff_count;
};

/* Sums up the context-sensitive counters if `context_sensitive` is not 0, and otherwise the other
 * counters or the samples. Release `*out`, cutoffs and all, with one free(). */
PGOKIT_API struct pgokit_error *pgokit_profile_summarize(const struct pgokit_profile *profile,
                                                         int context_sensitive,
                                                         struct pgokit_summary **out);

/* One record of a function. It, and all that it gives, lasts as long as its profile. A function
 * has a record for each control flow hash, calling context and kind. */
struct pgokit_function;

/* The record after `previous`, or the first if that is NULL; NULL at the end. The order is fixed
 * for a given profile, and the records of one function are adjacent. */
PGOKIT_API const struct pgokit_function *
pgokit_profile_next(const struct pgokit_profile *profile, const struct pgokit_function *previous);

/* The same, among the records of one function; this works on files that hold only GUIDs too.
 * `name` is as the profile spells it: mangled, and with its file if it is static. */
PGOKIT_API const struct pgokit_function *
pgokit_profile_find(const struct pgokit_profile *profile, const char *name,
                    const struct pgokit_function *previous);
PGOKIT_API const struct pgokit_function *
pgokit_profile_find_guid(const struct pgokit_profile *profile, uint64_t guid,
                         const struct pgokit_function *previous);

/* Later releases may add kinds. */
enum pgokit_kind {
	PGOKIT_KIND_INSTRUMENTATION = 1,
	PGOKIT_KIND_SAMPLE = 2,
	PGOKIT_KIND_MEMPROF = 3
};

PGOKIT_API enum pgokit_kind pgokit_function_get_kind(const struct pgokit_function *function);

/* NULL if the file holds only the GUID. */
PGOKIT_API const char *pgokit_function_get_name(const struct pgokit_function *function);

/* LLVM's hash of the name. */
PGOKIT_API uint64_t pgokit_function_get_guid(const struct pgokit_function *function);

/* The hash of the control flow; 0 for MemProf, and for samples without pseudo-probes. */
PGOKIT_API uint64_t pgokit_function_get_hash(const struct pgokit_function *function);

/* The sum of the counters, the samples with those of inlined calls, or the number of allocations.
 * It stops at UINT64_MAX, and is 0 for a function that is only marked as hot or warm. */
PGOKIT_API uint64_t pgokit_function_get_total(const struct pgokit_function *function);

/* The counters of an instrumentation record, and how many there are; none for other kinds. A first
 * counter above UINT64_MAX - 2 is no count, but LLVM's mark of a hot or warm function. */
PGOKIT_API const uint64_t *pgokit_function_get_counters(const struct pgokit_function *function,
                                                        size_t *length);

/* Gives line number `index` among the sampled lines of a sample record, and returns 1; or returns 0
 * if there is none. `offset` counts from the function's first line, or numbers a pseudo-probe.
 * Lines come in rising order of offset and discriminator, and so do the sites and inlinees below.
 */
PGOKIT_API int pgokit_function_get_line(const struct pgokit_function *function, size_t index,
                                        uint32_t *offset, uint32_t *discriminator,
                                        uint64_t *samples);

/* The MC/DC bitmap of an instrumentation record, and its length in bytes, which may be 0. */
PGOKIT_API const uint8_t *pgokit_function_get_bitmap(const struct pgokit_function *function,
                                                     size_t *length);

/* Later releases may add kinds. */
enum pgokit_value_kind {
	PGOKIT_VALUE_CALL_TARGET = 1,
	PGOKIT_VALUE_MEMOP_SIZE = 2, /* only in instrumentation records */
	PGOKIT_VALUE_VTABLE = 3
};

/* How often a site saw one value: a size, or the GUID of a function or vtable. `name` goes with a
 * GUID, and is NULL if the profile lacks it. The GUID 0 is a symbol outside the program, and a site
 * has it once for each such symbol. */
struct pgokit_value {
	const char *name;
	uint64_t value, count;
};

/* Gives site number `index` among those of one kind, and returns 1; or returns 0 if there is none.
 * In a sample record, each line is a site of call targets. In an instrumentation record, sites are
 * known only by their order, so `offset` and `discriminator` are 0. */
PGOKIT_API int pgokit_function_get_site(const struct pgokit_function *function,
                                        enum pgokit_value_kind kind, size_t index, uint32_t *offset,
                                        uint32_t *discriminator, size_t *value_count);

/* Gives value number `index` of that site, and returns 1; or returns 0 if there is none. An
 * instrumentation site has the largest count first; a sample site goes by GUID. */
PGOKIT_API int pgokit_function_get_value(const struct pgokit_function *function,
                                         enum pgokit_value_kind kind, size_t site, size_t index,
                                         struct pgokit_value *out);

/* How often the function of a sample record was seen to be entered; 0 for an inlinee. */
PGOKIT_API uint64_t pgokit_function_get_head_samples(const struct pgokit_function *function);

/* What llvm-profgen notes about a sample record. Later releases may add attributes. */
enum pgokit_attribute {
	PGOKIT_ATTRIBUTE_WAS_INLINED = 1,
	PGOKIT_ATTRIBUTE_SHOULD_INLINE = 2,
	PGOKIT_ATTRIBUTE_COPIED_INTO_BASE = 4 /* the function's own record has these samples too */
};

/* A sum of enum pgokit_attribute. */
PGOKIT_API uint32_t pgokit_function_get_attributes(const struct pgokit_function *function);

/* Inlined call number `index` of a sample record, and where it is; or NULL if there is none. The
 * result is a sample record too, but is no `previous` for the calls that go through a profile. */
PGOKIT_API const struct pgokit_function *
pgokit_function_get_inlinee(const struct pgokit_function *function, size_t index, uint32_t *offset,
                            uint32_t *discriminator);

/* One frame of a calling context: a function, and where it calls the next. `name` is NULL if the
 * profile lacks it. */
struct pgokit_caller {
	const char *name;
	uint64_t guid;
	uint32_t offset, discriminator;
};

/* Gives caller number `index` of a sample record, outermost first, and returns 1; or returns 0 if
 * there is none. */
PGOKIT_API int pgokit_function_get_caller(const struct pgokit_function *function, size_t index,
                                          struct pgokit_caller *out);

/* Merging. A merger is a list of inputs, for one thread at a time. To convert a profile, merge it
 * alone. */

struct pgokit_merger;

/* Copies `opts` and its strings. */
PGOKIT_API struct pgokit_error *pgokit_merger_new(const struct pgokit_read_opts *opts,
                                                  struct pgokit_merger **out);

/* Both list an input that counts `weight` times, which must be at least 1. They copy their
 * arguments; a file is read only when the merger writes. */
PGOKIT_API struct pgokit_error *pgokit_merger_add_file(struct pgokit_merger *merger,
                                                       const char *path, uint64_t weight);
PGOKIT_API struct pgokit_error *pgokit_merger_add_buffer(struct pgokit_merger *merger,
                                                         const char *name, const void *data,
                                                         size_t size, uint64_t weight);

enum pgokit_write_flag {
	/* Text, in place of the indexed format or, for samples, extbinary. */
	PGOKIT_WRITE_TEXT = 1,
	/* Leave out instrumented functions that never ran. */
	PGOKIT_WRITE_SPARSE = 2,
	/* Write the names of vtables, not only their hashes. */
	PGOKIT_WRITE_VTABLE_SYMBOLS = 4
};

struct pgokit_write_opts {
	size_t size;
	uint32_t llvm_release; /* from 11; by default the oldest that serves all inputs */
	uint32_t flags;        /* a sum of enum pgokit_write_flag */
};

/* Both read and add up all the inputs, each time that they are called. The bytes are the same for
 * any number of threads. A file is replaced whole or not at all, unless it must be written in place
 * to keep its owner or because it cannot be renamed over. Release `*data` with free(). */
PGOKIT_API struct pgokit_error *pgokit_merger_write_file(const struct pgokit_merger *merger,
                                                         const struct pgokit_write_opts *opts,
                                                         const char *path);
PGOKIT_API struct pgokit_error *pgokit_merger_write_buffer(const struct pgokit_merger *merger,
                                                           const struct pgokit_write_opts *opts,
                                                           void **data, size_t *size);

PGOKIT_API void pgokit_merger_free(struct pgokit_merger *merger);

/* Building. A builder is an instrumentation or sample profile under construction, for one thread at
 * a time. Its calls copy their arguments. Where one takes a name and a GUID, the GUID counts only
 * if the name is NULL. Records, lines and values may come in any order. Repeats are added up as in
 * a merge, where the repeated targets of one instrumentation site stay apart.
 */

struct pgokit_builder;

/* These are required, since one of `like` and `flags` must be set. */
struct pgokit_builder_opts {
	size_t size;
	/* As in struct pgokit_read_opts. */
	void (*warn)(void *context, const char *message);
	void *warn_context;
	/* Start with all that this profile has besides its records: its flags, the version of its
	 * format, binary IDs, temporal traces, vtable names and its list of symbols. MemProf data
	 * is left out, with a warning. */
	const struct pgokit_profile *like;
	/* A sum of enum pgokit_profile_flag, with one of the first three. Text has no place for the
	 * flags of samples, so there they follow from the records. */
	uint32_t flags;
	/* With `flags`, the release that the counters come from, from 11. Without it, the version
	 * of the format is chosen as for text. */
	uint32_t llvm_release;
};

PGOKIT_API struct pgokit_error *pgokit_builder_new(const struct pgokit_builder_opts *opts,
                                                   struct pgokit_builder **out);

/* A record under construction. It lasts as long as its builder. */
struct pgokit_draft;

/* Starts a record. One for instrumentation needs a name, and then counters. One for samples has a
 * `hash` only with pseudo-probes. */
PGOKIT_API struct pgokit_error *pgokit_builder_add_function(struct pgokit_builder *builder,
                                                            const char *name, uint64_t guid,
                                                            uint64_t hash,
                                                            struct pgokit_draft **out);

/* These two are for instrumentation. The layout of a bitmap depends on the release, so a builder
 * takes one only with `like` or `llvm_release`. */
PGOKIT_API struct pgokit_error *pgokit_draft_set_counters(struct pgokit_draft *draft,
                                                          const uint64_t *counters, size_t length);
PGOKIT_API struct pgokit_error *pgokit_draft_set_bitmap(struct pgokit_draft *draft,
                                                        const uint8_t *bitmap, size_t length);

/* For instrumentation, adds the next site of its kind, so add those without values too; `offset`
 * and `discriminator` must be 0. For samples, adds the values to that place. */
PGOKIT_API struct pgokit_error *
pgokit_draft_add_site(struct pgokit_draft *draft, enum pgokit_value_kind kind, uint32_t offset,
                      uint32_t discriminator, const struct pgokit_value *values, size_t length);

/* The other calls on a draft are for samples. An offset is at most 65535. */
PGOKIT_API struct pgokit_error *pgokit_draft_add_line(struct pgokit_draft *draft, uint32_t offset,
                                                      uint32_t discriminator, uint64_t samples);

/* Starts the record of an inlined call. They nest up to 1024 deep. */
PGOKIT_API struct pgokit_error *pgokit_draft_add_inlinee(struct pgokit_draft *draft,
                                                         uint32_t offset, uint32_t discriminator,
                                                         const char *name, uint64_t guid,
                                                         uint64_t hash, struct pgokit_draft **out);

/* Adds the next frame of the calling context, outermost first. An inlinee has no callers. */
PGOKIT_API struct pgokit_error *pgokit_draft_add_caller(struct pgokit_draft *draft,
                                                        const struct pgokit_caller *caller);

/* By default, the total is the sum of the lines and of the inlinees' totals. */
PGOKIT_API struct pgokit_error *pgokit_draft_set_total(struct pgokit_draft *draft, uint64_t total);

/* An inlinee can have only 0. */
PGOKIT_API struct pgokit_error *pgokit_draft_set_head_samples(struct pgokit_draft *draft,
                                                              uint64_t samples);
PGOKIT_API struct pgokit_error *pgokit_draft_set_attributes(struct pgokit_draft *draft,
                                                            uint32_t attributes);

/* Both write as a merger does. The builder can be added to and written again. */
PGOKIT_API struct pgokit_error *pgokit_builder_write_file(struct pgokit_builder *builder,
                                                          const struct pgokit_write_opts *opts,
                                                          const char *path);
PGOKIT_API struct pgokit_error *pgokit_builder_write_buffer(struct pgokit_builder *builder,
                                                            const struct pgokit_write_opts *opts,
                                                            void **data, size_t *size);

PGOKIT_API void pgokit_builder_free(struct pgokit_builder *builder);

#ifdef __cplusplus
}
#endif

#endif
