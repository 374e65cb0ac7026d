#include "profile/programs/correlation.h"

#include <errno.h>
#include <inttypes.h>

#include "format/yaml_writer.h"
#include "profile/programs/correlated_program.h"

// The cached result of searching for one build ID, so that no debuginfod server is asked twice.
struct lookup {
	struct buffer build_id;
	struct correlated_program program;
	struct pgokit_error *err;
};

struct correlation {
	struct raw_correlator hook;
	struct correlation_options options;
	pthread_mutex_t lock;
	struct correlated_program named; // by `options.path`
	VECTOR(struct lookup) lookups;
};

static struct pgokit_error *open_by_id(const struct correlation_options *options,
                                       struct str build_id, struct correlated_program *out)
{
	AUTO(buffer_free) struct buffer hex = { 0 };
	AUTO_FREE char *path = NULL;
	struct pgokit_error *err = binary_locate(&options->search, build_id, &path);

	if (path)
		return correlated_program_open(out, path, options, false);
	buffer_hex(&hex, build_id);
	if (!err)
		err = error_new(ERROR_INVALID, "it is in no debug file directory%s",
		                options->search.use_debuginfod ? " and on no debuginfod server"
		                                               : "");
	return error_prefix(err, "cannot find the program with the build ID %.*s: ",
	                    STR_ARGS(buffer_contents(&hex)));
}

static struct pgokit_error *look_up(struct correlation *correlation, struct str build_id,
                                    struct correlated_program **out)
{
	struct lookup *found = NULL;

	FOR_EACH(lookup, &correlation->lookups)
		if (str_equal(buffer_contents(&lookup->build_id), build_id))
			found = lookup;
	if (!found) {
		if (!VECTOR_PUSH(&correlation->lookups, (struct lookup){ 0 }))
			return error_no_memory();
		found = &correlation->lookups.items[correlation->lookups.len - 1];
		buffer_str(&found->build_id, build_id);
		errno = 0;
		found->err = open_by_id(&correlation->options, build_id, &found->program);
		found->err = error_blame_shortage(found->err);
	}
	// A shortage of descriptors or memory is not cached, because the next attempt may succeed.
	if (found->err && errno_is_shortage(found->err->errnum)) {
		correlation->lookups.len--;
		buffer_free(&found->build_id);
		correlated_program_close(&found->program);
		return found->err;
	}
	*out = &found->program;
	return found->err ? error_copy(found->err) : NULL;
}

// Fails unless the dump was written by this build of the program. The records of another build
// would attribute the counts to the wrong functions.
static struct pgokit_error *check_match(const struct correlated_program *program,
                                        const struct raw_header *header, struct str build_id)
{
	AUTO(buffer_free) struct buffer detail = { 0 };
	const struct binary *binary = program->binary;

	if (build_id.len && binary->build_id.len && !str_equal(build_id, binary->build_id)) {
		buffer_text(&detail, "has the build ID ");
		buffer_hex(&detail, binary->build_id);
		buffer_text(&detail, ", not ");
		buffer_hex(&detail, build_id);
	} else if (header->sizes[RAW_COUNTERS] != program->counters.size) {
		buffer_printf(&detail, "has %" PRIu64 " bytes of counters, not %" PRIu64,
		              program->counters.size, header->sizes[RAW_COUNTERS]);
	} else if (header->pointer_size != binary->pointer_size ||
	           header->big_endian != binary->big_endian) {
		buffer_text(&detail, "is for another processor");
	} else {
		return NULL;
	}
	return error_new(ERROR_INVALID, "it was not made by %s, which %.*s", binary->path,
	                 STR_ARGS(buffer_contents(&detail)));
}

static struct pgokit_error *find_functions_locked(struct correlation *correlation,
                                                  const struct raw_layout *layout,
                                                  struct raw_external_list *out)
{
	const struct instr_profile *shared = &layout->shared;
	struct str build_id = shared->binary_ids.len ? shared->binary_ids.items[0] : str_from("");
	struct correlated_program *program = &correlation->named;
	struct pgokit_error *err;

	// A dump that has its own records normally needs no correlation. The exception is a program
	// in which only some objects were built for correlation, which is recognised by the build
	// ID of the program that the user named.
	if (layout->header.record_count &&
	    !(build_id.len && program->binary && str_equal(build_id, program->binary->build_id)))
		return NULL;
	if (!program->binary && !build_id.len)
		return error_new(ERROR_INVALID, "it has no build ID to find its program by");
	if ((!program->binary && (err = look_up(correlation, build_id, &program))) ||
	    (err = check_match(program, &layout->header, build_id)))
		return err;
	return correlated_program_functions(program, &layout->header, shared->names, out);
}

static struct pgokit_error *find_functions(void *context, const struct raw_layout *layout,
                                           struct raw_external_list *out)
{
	struct correlation *correlation = context;

	pthread_mutex_lock(&correlation->lock);
	struct pgokit_error *err = find_functions_locked(correlation, layout, out);
	pthread_mutex_unlock(&correlation->lock);
	return err;
}

struct pgokit_error *correlation_new(const struct correlation_options *options,
                                     struct correlation **out)
{
	AUTO(correlation_free) struct correlation *correlation = malloc(sizeof(*correlation));
	struct pgokit_error *err;

	if (!correlation)
		return error_no_memory();
	*correlation = (struct correlation){ .hook = { find_functions, correlation },
		                             .options = *options,
		                             .lock = PTHREAD_MUTEX_INITIALIZER };
	if (options->path &&
	    (err = correlated_program_open(&correlation->named, options->path, options, false)))
		return err;
	*out = TAKE(correlation);
	return NULL;
}

const struct raw_correlator *correlation_hook(struct correlation *correlation)
{
	return &correlation->hook;
}

static int compare_lookups(const void *left, const void *right)
{
	const struct lookup *a = left, *b = right;

	return str_compare(buffer_contents(&a->build_id), buffer_contents(&b->build_id));
}

void correlation_report(struct correlation *correlation, const struct warnings *warnings)
{
	correlated_program_report(&correlation->named, warnings);
	mem_sort(correlation->lookups.items, correlation->lookups.len, sizeof(struct lookup),
	         compare_lookups);
	FOR_EACH(lookup, &correlation->lookups)
		correlated_program_report(&lookup->program, warnings);
}

void correlation_free(struct correlation **correlation)
{
	AUTO_FREE struct correlation *freed = TAKE(*correlation);

	if (!freed)
		return;
	correlated_program_close(&freed->named);
	FOR_EACH(lookup, &freed->lookups) {
		buffer_free(&lookup->build_id);
		correlated_program_close(&lookup->program);
		error_free(lookup->err);
	}
	free(freed->lookups.items);
}

static void write_text(struct buffer *out, const char *lead, const char *key, const char *text)
{
	if (!text)
		return;
	yaml_write_key(out, lead, key);
	yaml_write_text(out, str_from(text));
	buffer_char(out, '\n');
}

static void write_probe(const struct correlated_program *program, const struct counter_probe *probe,
                        struct buffer *out)
{
	write_text(out, "  - ", "Function Name", probe->name);
	write_text(out, "    ", "Linkage Name", probe->linkage_name);
	yaml_write_key(out, "    ", "CFG Hash");
	buffer_printf(out, "0x%" PRIX64 "\n", probe->hash);
	yaml_write_key(out, "    ", "Counter Offset");
	buffer_printf(out, "0x%" PRIX64 "\n", probe->address - program->counters.address);
	yaml_write_number(out, "    ", "Num Counters", probe->counters);
	write_text(out, "    ", "File", probe->file);
	if (probe->line)
		yaml_write_number(out, "    ", "Line", probe->line);
}

static int compare_probe_addresses(const void *left, const void *right)
{
	const struct counter_probe *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

struct pgokit_error *correlation_show(const struct correlation_options *options, bool as_yaml,
                                      const struct warnings *warnings, struct buffer *out)
{
	AUTO(correlated_program_close) struct correlated_program program = { 0 };
	struct pgokit_error *err =
		correlated_program_open(&program, options->path, options, as_yaml);
	size_t functions = 0;

	correlated_program_report(&program, warnings);
	if (err)
		return err;
	if (as_yaml) {
		buffer_text(out, "---\nProbes:\n");
		FOR_EACH(probe, &program.probes)
			write_probe(&program, probe, out);
		buffer_text(out, "...\n");
		return NULL;
	}
	mem_sort(program.probes.items, program.probes.len, sizeof(struct counter_probe),
	         compare_probe_addresses);
	FOR_EACH(probe, &program.probes)
		functions += probe == program.probes.items || probe->address != probe[-1].address;
	buffer_printf(out, "Found %zu functions\n", functions);
	return NULL;
}
