// A function is uninstrumented if the symbol table has it and the profile data does not. The
// toolchain adds such functions to every program, and those are of no interest.
#include "explain/survey/uninstrumented.h"

#include "binary/contents.h"
#include "binary/producer.h"
#include "binary/symbolizer.h"
#include "report/demangle.h"

static const char *const runtime_prefixes[] = { "__llvm_",  "lprof",     "__lprof",
	                                        "InstProf", "InstrProf", "getValueProf" };

// These private functions can be the last of the runtime, depending on the linker.
static const char *const runtime_names[] = { "getNextNValueData", "getNumValueSitesRT",
	                                     "getNumValueDataRT", "initBufferWriter",
	                                     "writeOneValueProfData" };

static const char *const toolchain_names[] = {
	"_start",         "_init",
	"_fini",          "atexit",
	"frame_dummy",    "register_tm_clones",
	"call_weak_fn",   "deregister_tm_clones",
	"pthread_atfork", "_dl_relocate_static_pie",
};

// These are start-up code, helpers for arithmetic and atomics, initialisers, thunks, and code that
// was outlined.
static const char *const toolchain_prefixes[] = { "__",   "_GLOBAL__", "_ZTh", "_ZTv",
	                                          "_ZTc", "_ZTW",      "_ZTH", "OUTLINED_" };

// Rust's standard library and the crates that it is built from, as their mangled names have them.
static const char *const rust_library_marks[] = {
	"3std",
	"4core",
	"5alloc",
	"5gimli",
	"6object",
	"6memchr",
	"6adler2",
	"9addr2line",
	"9hashbrown",
	"7___rustc",
	"12panic_",
	"11panic_",
	"11miniz_oxide",
	"14rustc_demangle",
	"10std_detect",
	"core..",
	"std..",
	"alloc..",
	"17compiler_builtins",
	"rust_",
};

// The front end has no source to count in implicit constructors, destructors and assignments.
static const char *const special_member_marks[] = { "C1E", "C2E", "D0E", "D1E", "D2E", "aSE" };

#define ANY(test, name, list) matches_any(test, name, list, ARRAY_LEN(list))

static bool matches_any(bool (*test)(struct str, const char *), struct str name,
                        const char *const *list, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (test(name, list[i]))
			return true;
	return false;
}

static bool is_named(struct str name, const char *text)
{
	return str_equal(name, str_from(text));
}

// Optimisation adds suffixes such as ".cold" and ".llvm.7". Only Rust's symbols have dots of their
// own, and those come in pairs.
static uint64_t key_of_symbol(struct str symbol)
{
	size_t len = 0;

	while (len < symbol.len) {
		if (symbol.data[len] != '.')
			len++;
		else if (str_starts_with(str_skip(symbol, len), ".."))
			len += 2;
		else
			break;
	}
	return str_hash((struct str){ symbol.data, len });
}

uint64_t instrumented_key(struct str profile_name)
{
	struct str file, symbol;

	demangle_split(profile_name, &file, &symbol);
	return key_of_symbol(symbol);
}

struct scan {
	struct survey *survey;
	const struct table *instrumented;
	struct str path;
	bool is_rust;
	struct binary_symbols symbols;
	struct symbolizer *symbolizer; // NULL without debug information
	// The functions since the last instrumented one, but for those within the profile runtime.
	VECTOR(const struct binary_symbol *) pending;
	size_t runtime_start; // where in `pending` the runtime began, or CODE_NONE
};

static void scan_free(struct scan *scan)
{
	free(scan->symbols.items);
	symbolizer_free(&scan->symbolizer);
	free((void *)scan->pending.items);
}

// An inline function is weak. It is instrumented or not with the files that use it, so it adds
// nothing to the picture.
static bool is_expected(const struct scan *scan, const struct binary_symbol *symbol)
{
	struct str name = str_from(symbol->name);
	bool is_front_end = !(scan->survey->counters->origin.flags & INSTR_IR);

	return symbol->is_weak || !symbol->size || ANY(is_named, name, toolchain_names) ||
	       ANY(str_starts_with, name, toolchain_prefixes) ||
	       (scan->is_rust &&
	        (is_named(name, "main") || ANY(str_contains, name, rust_library_marks))) ||
	       (is_front_end && str_starts_with(name, "_Z") &&
	        ANY(str_contains, name, special_member_marks));
}

static struct pgokit_error *send_pending(struct scan *scan)
{
	FOR_EACH(symbol, &scan->pending) {
		struct inline_stack stack = { 0 };
		struct pgokit_error *err =
			scan->symbolizer
				? symbolizer_lookup(scan->symbolizer, (*symbol)->address, &stack)
				: NULL;
		if (err)
			return err;
		code_send_uninstrumented(
			&scan->survey->messages,
			stack.len ? survey_path(scan->survey, str_from(""), str_from(stack.unit))
				  : scan->path);
	}
	scan->pending.len = 0;
	scan->runtime_start = CODE_NONE;
	return NULL;
}

// The symbols from `first` to `end` are names for one function. Some of the runtime's functions
// have ordinary names and no file, but they lie between its others.
static struct pgokit_error *visit_function(struct scan *scan, const struct binary_symbol *first,
                                           const struct binary_symbol *end)
{
	bool is_listed = true;

	for (const struct binary_symbol *symbol = first; symbol != end; symbol++) {
		struct str name = str_from(symbol->name);
		if (table_has(scan->instrumented, key_of_symbol(name)))
			return send_pending(scan);
		if (ANY(str_starts_with, name, runtime_prefixes) ||
		    ANY(is_named, name, runtime_names) ||
		    (str_starts_with(str_from(symbol->file), "InstrProfiling") &&
		     !is_expected(scan, symbol))) {
			scan->pending.len = min_u64(scan->pending.len, scan->runtime_start);
			scan->runtime_start = scan->pending.len;
			return NULL;
		}
		is_listed &= !is_expected(scan, symbol);
	}
	return !is_listed || VECTOR_PUSH(&scan->pending, first) ? NULL : error_no_memory();
}

struct pgokit_error *survey_uninstrumented(struct survey *survey, struct binary *binary,
                                           const struct table *instrumented, struct str path)
{
	AUTO(scan_free) struct scan scan = { .survey = survey,
		                             .instrumented = instrumented,
		                             .path = path,
		                             .is_rust =
		                                     binary_find_producer(binary) == PRODUCER_RUSTC,
		                             .runtime_start = CODE_NONE };
	struct pgokit_error *err = binary_read_symbols(binary, &scan.symbols, NULL);
	const struct binary_symbol *symbols = scan.symbols.items;

	// Debug information only improves the names of files, so the survey does without it.
	if (!err)
		error_free(symbolizer_new(binary, &scan.symbolizer));
	for (size_t first = 0, end = 0; !err && first < scan.symbols.len; first = end) {
		while (end < scan.symbols.len && symbols[end].address == symbols[first].address)
			end++;
		err = visit_function(&scan, symbols + first, symbols + end);
	}
	return err ? err : send_pending(&scan);
}
