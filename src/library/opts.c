#include "library/opts.h"

#include <inttypes.h>

#include "format/release.h"

enum {
	KNOWN_READ_FLAGS =
		PGOKIT_READ_SKIP_BAD_INPUTS | PGOKIT_READ_SALVAGE | PGOKIT_READ_ALLOW_MIXED_KINDS,
	KNOWN_WRITE_FLAGS = PGOKIT_WRITE_TEXT | PGOKIT_WRITE_SPARSE | PGOKIT_WRITE_VTABLE_SYMBOLS,
	MAX_OPTS_SIZE = 4096,
};

struct pgokit_error *unknown_option(void)
{
	return error_new(ERROR_UNSUPPORTED, "an option is unknown to libpgokit " PGOKIT_VERSION);
}

// Copies the caller's struct into `known`, which must be zeroed, so that members unknown to an
// older caller stay 0. A newer caller's larger struct is accepted if its extra bytes are all 0.
static struct pgokit_error *copy_opts(const void *given, void *known, size_t known_size)
{
	if (!given)
		return NULL;
	size_t size = *(const size_t *)given;
	if (size < sizeof(size) || size > MAX_OPTS_SIZE)
		return error_new(ERROR_USAGE, "the size of an option struct must be its sizeof");
	for (size_t i = known_size; i < size; i++)
		if (((const char *)given)[i])
			return unknown_option();
	memcpy(known, given, size < known_size ? size : known_size);
	return NULL;
}

static struct pgokit_error *check_release(uint32_t release)
{
	if (!release || (release >= OLDEST_TARGET_RELEASE && release <= NEWEST_RELEASE))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
	                 "expected an LLVM release from %d to %d, found %" PRIu32,
	                 OLDEST_TARGET_RELEASE, NEWEST_RELEASE, release);
}

static void ignore_warning(void *context, const char *message)
{
	(void)context;
	(void)message;
}

struct pgokit_error *reading_from_opts(const struct pgokit_read_opts *opts, struct reading *out)
{
	struct merge_options merge = MERGE_OPTIONS_INIT;
	struct pgokit_read_opts known = { 0 };
	struct pgokit_error *err;

	if ((err = copy_opts(opts, &known, sizeof(known))))
		return err;
	if (known.flags & ~(uint32_t)KNOWN_READ_FLAGS)
		return unknown_option();
	if (known.debug_info && known.binary_file)
		return error_new(ERROR_USAGE, "give only one of debug_info and binary_file");
	merge.threads = known.threads;
	merge.failure_mode = known.flags & PGOKIT_READ_SKIP_BAD_INPUTS ? FAIL_IF_ALL : FAIL_IF_ANY;
	merge.salvage = known.flags & PGOKIT_READ_SALVAGE;
	merge.allow_mixed_kinds = known.flags & PGOKIT_READ_ALLOW_MIXED_KINDS;
	merge.read.profiled_binary = known.profiled_binary;
	if (known.debug_info || known.binary_file)
		merge.read.correlation = (struct correlation_options){
			.kind = known.debug_info ? CORRELATION_DEBUG_INFO : CORRELATION_BINARY,
			.path = known.debug_info ? known.debug_info : known.binary_file,
		};
	*out = (struct reading){ merge,
		                 { known.warn ? known.warn : ignore_warning, known.warn_context } };
	return NULL;
}

struct pgokit_error *building_from_opts(const struct pgokit_builder_opts *opts,
                                        struct building *out)
{
	struct pgokit_builder_opts known = { 0 };
	struct pgokit_error *err;

	if ((err = copy_opts(opts, &known, sizeof(known))))
		return err;
	if (known.like && (known.flags || known.llvm_release))
		return error_new(ERROR_USAGE, "like does not go with flags or llvm_release");
	if ((err = check_release(known.llvm_release)))
		return err;
	*out = (struct building){ known.like,
		                  known.flags,
		                  known.llvm_release,
		                  { known.warn ? known.warn : ignore_warning,
		                    known.warn_context } };
	return NULL;
}

struct pgokit_error *writing_from_opts(const struct pgokit_write_opts *opts, struct writing *out)
{
	struct pgokit_write_opts known = { 0 };
	struct pgokit_error *err;

	if ((err = copy_opts(opts, &known, sizeof(known))))
		return err;
	if (known.flags & ~(uint32_t)KNOWN_WRITE_FLAGS)
		return unknown_option();
	if ((err = check_release(known.llvm_release)))
		return err;
	*out = (struct writing){
		.output.format = known.flags & PGOKIT_WRITE_TEXT ? OUTPUT_TEXT : OUTPUT_DEFAULT,
		.output.release = known.llvm_release,
		.instr.sparse = known.flags & PGOKIT_WRITE_SPARSE,
		.instr.keep_vtable_names = known.flags & PGOKIT_WRITE_VTABLE_SYMBOLS,
	};
	return NULL;
}
