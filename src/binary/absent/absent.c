// Stubs that replace src/binary in a build without elfutils. binary_open() always fails, so the
// functions that need an open binary are never reached.
#include "binary/contents.h"
#include "binary/counter_probes.h"
#include "binary/producer.h"
#include "binary/symbolizer.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static struct pgokit_error *absent(void)
{
	return error_new(ERROR_UNSUPPORTED,
	                 "this pgokit cannot read symbols or debug information; build it with "
	                 "elfutils and -DPGOKIT_ELF=ON, or install the full "
	                 "package in place of the static one");
}

struct pgokit_error *binary_open(const char *path, struct binary **out)
{
	return error_prefix(absent(), "%s: ", path);
}

struct binary_section binary_find_section(const struct binary *binary, const char *name)
{
	return (struct binary_section){ 0 };
}

struct pgokit_error *binary_read_section(struct binary *binary, struct binary_section section,
                                         struct str *out)
{
	return absent();
}

void binary_close(struct binary **binary)
{
}

struct pgokit_error *
binary_visit_probes(struct binary *binary, bool wants_files,
                    struct pgokit_error *(*visit)(void *context, const struct counter_probe *probe),
                    void *context)
{
	return absent();
}

struct pgokit_error *binary_read_symbols(struct binary *binary, struct binary_symbols *functions,
                                         struct binary_symbols *variables)
{
	return absent();
}

enum binary_producer binary_find_producer(struct binary *binary)
{
	return PRODUCER_CLANG;
}

struct pgokit_error *symbolizer_new(struct binary *binary, struct symbolizer **out)
{
	return absent();
}

struct pgokit_error *symbolizer_lookup(struct symbolizer *symbolizer, uint64_t address,
                                       struct inline_stack *out)
{
	return absent();
}

void symbolizer_free(struct symbolizer **symbolizer)
{
}

// NOLINTEND(misc-unused-parameters)
