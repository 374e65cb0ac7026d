// Surveys an instrumented binary, from its per-function profile data records and its coverage
// mapping.

#include "apply/counters/source_paths.h"
#include "binary/counter_probes.h"
#include "binary/producer.h"
#include "coverage/mapping/starts.h"
#include "explain/survey/survey.h"
#include "explain/survey/uninstrumented.h"
#include "format/names/name_blob.h"

struct scan {
	struct survey *survey;
	struct binary *binary;
	struct str path;
	struct name_pool pool;
	struct name_list names;
	struct table names_by_hash;
	struct function_starts starts;
	struct table sent;         // the functions sent so far, by name hash
	struct table instrumented; // the same, by instrumented_key(), without placeholders
};

static void scan_free(struct scan *scan)
{
	binary_close(&scan->binary);
	name_pool_free(&scan->pool);
	free((void *)scan->names.items);
	table_free(&scan->names_by_hash);
	function_starts_free(&scan->starts);
	table_free(&scan->sent);
	table_free(&scan->instrumented);
}

// Reads the section `other` if it has contents, and otherwise `name`. `other` is the section's name
// in a build for binary correlation. A missing section reads as empty.
static struct pgokit_error *read_section(struct scan *scan, const char *name, const char *other,
                                         struct cursor *out)
{
	struct binary_section section = binary_find_section(scan->binary, other);
	struct str bytes = str_from("");

	if (section.size)
		name = other;
	else
		section = binary_find_section(scan->binary, name);
	struct pgokit_error *err =
		section.size ? binary_read_section(scan->binary, section, &bytes) : NULL;
	*out = cursor_new(bytes, scan->binary->path, name);
	out->big_endian = scan->binary->big_endian;
	return err;
}

static struct pgokit_error *read_names(struct scan *scan)
{
	struct pgokit_error *err;
	struct cursor in;

	if ((err = read_section(scan, "__llvm_prf_names", "__llvm_covnames", &in)) ||
	    (err = name_blob_read(&in, &scan->pool, &scan->names)))
		return err;
	FOR_EACH(name, &scan->names)
		if (!table_get(&scan->names_by_hash, (*name)->hash) &&
		    !table_add(&scan->names_by_hash, (*name)->hash, *name))
			return error_no_memory();
	return NULL;
}

static struct pgokit_error *send_function(struct scan *scan, struct code_function function)
{
	uint64_t key = name_hash(function.name);
	const struct function_start *mapped = function_starts_find(&scan->starts, key);
	struct static_name name;

	if (mapped) {
		function.file = survey_path(scan->survey, mapped->directory, mapped->file);
		function.line = mapped->line;
	} else if (!function.file.len) {
		function.file = static_name_parse(function.name, &name) ? name.path : scan->path;
	}
	code_send_function(&scan->survey->messages, &function);
	if (table_get(&scan->sent, key))
		return NULL;
	return table_add(&scan->sent, key, scan) &&
	                       (function.is_placeholder ||
	                        table_add(&scan->instrumented, instrumented_key(function.name),
	                                  scan))
	               ? NULL
	               : error_no_memory();
}

static struct pgokit_error *send_probe(void *context, const struct counter_probe *probe)
{
	struct scan *scan = context;

	if (!probe->is_complete || table_get(&scan->sent, name_hash(str_from(probe->name))))
		return NULL;
	return send_function(scan,
	                     (struct code_function){
				     .name = str_from(probe->name),
				     .file = probe->file ? survey_path(scan->survey, str_from(""),
	                                                               str_from(probe->file))
	                                                 : str_from(""),
				     .line = (uint32_t)probe->line,
				     .hash = probe->hash,
			     });
}

static const struct name *name_at(const struct scan *scan, const uint8_t *record)
{
	return table_get(&scan->names_by_hash, load_u64(record, scan->binary->big_endian));
}

static bool has_record_size(const struct scan *scan, const struct cursor *in, size_t size)
{
	if (cursor_left(in) % size)
		return false;
	for (const uint8_t *record = in->next; record != in->end; record += size)
		if (!name_at(scan, record))
			return false;
	return true;
}

// The size of a data record depends on the raw profile version, which a stripped binary does not
// reveal. In every version, though, a record starts with the name hash and the control flow hash.
// So the right size is the one at which every record starts with the hash of a known name.
static struct pgokit_error *send_records(struct scan *scan, struct cursor in)
{
	static const size_t sizes[] = { 40, 48, 56, 64, 72 };
	struct pgokit_error *err = NULL;
	size_t fit = 0;

	while (fit < ARRAY_LEN(sizes) && !has_record_size(scan, &in, sizes[fit]))
		fit++;
	if (fit == ARRAY_LEN(sizes))
		return cursor_error(&in,
		                    "the function records are damaged, or of an unknown version");
	for (; !err && cursor_left(&in); in.next += sizes[fit])
		err = send_function(scan, (struct code_function){
						  .name = name_str(name_at(scan, in.next)),
						  .hash = load_u64(in.next + 8, in.big_endian),
					  });
	return err;
}

// The compiler emits coverage mappings even for unused functions that get no code, so that they
// show as never run. This sends those functions as placeholders.
static struct pgokit_error *send_placeholders(struct scan *scan)
{
	FOR_EACH(mapped, &scan->starts.functions) {
		const struct name *name = table_get(&scan->names_by_hash, mapped->name_hash);
		if (!name || table_get(&scan->sent, mapped->name_hash))
			continue;
		struct pgokit_error *err = send_function(scan, (struct code_function){
								       .name = name_str(name),
								       .hash = mapped->hash,
								       .is_shared = true,
								       .is_placeholder = true,
							       });
		if (err)
			return err;
	}
	return NULL;
}

static const char *const instrumenting_advice[] = {
	[PRODUCER_CLANG] = "give the program that was built with -fprofile-generate or "
			   "-fprofile-instr-generate, or --compile-commands",
	[PRODUCER_RUSTC] = "give the program that was built with -Cprofile-generate, or --cargo",
	[PRODUCER_GCC] = "it was built by gcc, whose own counters only gcc reads; its "
			 "-Wmissing-profile and -Wcoverage-mismatch say what does not apply",
};

struct pgokit_error *survey_binary(struct survey *survey, const char *path)
{
	AUTO(scan_free) struct scan scan = { .survey = survey, .pool = NAME_POOL_INIT };
	struct pgokit_error *err;
	struct cursor records;

	if (!survey->counters)
		return error_new(
			ERROR_USAGE,
			"%s: a binary can be compared only with an instrumentation profile; "
			"for samples, give --compile-commands, --cargo or IR",
			path);
	if ((err = binary_open(path, &scan.binary)))
		return err;
	enum binary_producer producer = binary_find_producer(scan.binary);
	if (!binary_find_section(scan.binary, "__llvm_prf_cnts").exists)
		return error_new(ERROR_USAGE, "%s: it is not instrumented; %s", path,
		                 instrumenting_advice[producer]);
	if ((err = read_names(&scan)) || (err = function_starts_read(path, &scan.starts)) ||
	    (err = read_section(&scan, "__llvm_prf_data", "__llvm_covdata", &records)))
		return err;

	bool is_mixed = scan.starts.functions.len && (survey->counters->origin.flags & INSTR_IR);
	scan.path = survey_path(survey, str_from(""), str_from(path));
	code_send_unit(
		&survey->messages,
		(struct code_unit){ .path = scan.path,
	                            .refusal = is_mixed ? REFUSAL_IR_PROFILE : REFUSAL_NONE,
	                            .use.compiler = producer == PRODUCER_RUSTC ? COMPILER_RUSTC
	                                                                       : COMPILER_CLANG,
	                            .is_binary = true,
	                            .is_stripped =
	                                    !binary_find_section(scan.binary, ".symtab").exists });
	err = cursor_left(&records) ? send_records(&scan, records)
	                            : binary_visit_probes(scan.binary, true, send_probe, &scan);
	if (err || (err = send_placeholders(&scan)))
		return err;
	return survey_uninstrumented(survey, scan.binary, &scan.instrumented, scan.path);
}
