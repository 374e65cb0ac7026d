/* libpgokit: reads, merges and writes the profiles of every LLVM release.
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

/* The release of the library in use, such as "0.1.0". */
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

PGOKIT_API void pgokit_profile_free(struct pgokit_profile *profile);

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
 * if there is none. `offset` counts from the function's first line, or numbers a pseudo-probe. */
PGOKIT_API int pgokit_function_get_line(const struct pgokit_function *function, size_t index,
                                        uint32_t *offset, uint32_t *discriminator,
                                        uint64_t *samples);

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

#ifdef __cplusplus
}
#endif

#endif
