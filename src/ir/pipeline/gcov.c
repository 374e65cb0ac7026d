// Through LLVM's C interface, the gcov pass always writes notes and adds counters, for every file.
// Clang's other settings are reproduced by changing the module around the pass.
#include "ir/pipeline/gcov.h"

#include <regex.h>
#include <stdio.h>

#include "base/memory.h"
#include "ir/attributes.h"
#include "ir/debug_location.h"
#include "ir/metadata.h"
#include "ir/passes.h"
#include "ir/values.h"

#define FILE_NAMES "llvm.gcov"
#define PASS "insert-gcov-profiling"
#define SKIPPED "noprofile"

struct patterns {
	regex_t *items;
	size_t len, capacity;
};

struct functions {
	LLVMValueRef *items;
	size_t len, capacity;
};

static void patterns_free(struct patterns *patterns)
{
	FOR_EACH(pattern, patterns)
		regfree(pattern);
	free(patterns->items);
}

static struct pgokit_error *compile_patterns(const char *list, struct patterns *out)
{
	for (struct str rest = str_from(list ? list : ""), item; rest.len;) {
		str_split(rest, ';', &item, &rest);
		if (!item.len)
			continue;
		AUTO_FREE char *text = strndup(item.data, item.len);
		if (!text || !VECTOR_RESERVE(out, out->len + 1))
			return error_no_memory();
		if (regcomp(&out->items[out->len], text, REG_EXTENDED | REG_NOSUB) != 0)
			return error_new(
				ERROR_USAGE,
				"'%s' is not a valid regular expression for the files to cover",
				text);
		out->len++;
	}
	return NULL;
}

static bool matches_any(const struct patterns *patterns, const char *path)
{
	FOR_EACH(pattern, patterns)
		if (regexec(pattern, path, 0, NULL, 0) == 0)
			return true;
	return false;
}

// The patterns apply to the file's real path, if it exists. NULL when memory runs out.
static char *path_to_match(struct ir_place place)
{
	AUTO_FREE char *path = ir_place_path(place);
	char *real = path ? realpath(path, NULL) : NULL;

	return real ? real : TAKE(path);
}

// Marks the functions of unwanted files so that the pass skips them, and lists them in `marked`.
static struct pgokit_error *mark_unwanted(const struct ir_module *ir, const struct ir_gcov *options,
                                          struct functions *marked)
{
	AUTO(patterns_free) struct patterns included = { 0 };
	AUTO(patterns_free) struct patterns excluded = { 0 };
	struct pgokit_error *err;

	if ((err = compile_patterns(options->included_files, &included)) ||
	    (err = compile_patterns(options->excluded_files, &excluded)) ||
	    (!included.len && !excluded.len))
		return err;
	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));) {
		if (!ir_subprogram(function) || ir_has_attribute(function, SKIPPED))
			continue;
		AUTO_FREE char *path = path_to_match(ir_subprogram_place(ir_subprogram(function)));
		if (path && (!included.len || matches_any(&included, path)) &&
		    !matches_any(&excluded, path))
			continue;
		if (!path || !VECTOR_PUSH(marked, function))
			return error_no_memory();
		ir_add_attribute(ir, function, SKIPPED);
	}
	return NULL;
}

// Each node is {notes file, data file, compile unit}.
static struct pgokit_error *discard_notes(const struct ir_module *ir)
{
	size_t len;
	AUTO_FREE LLVMValueRef *nodes = ir_named_nodes(ir, FILE_NAMES, &len);

	if (!nodes)
		return error_no_memory();
	for (size_t i = 0; i < len; i++)
		LLVMReplaceMDNodeOperandWith(nodes[i], 0, ir_text(ir, "/dev/null"));
	return NULL;
}

static struct pgokit_error *run_on_copy(struct ir_module *ir)
{
	LLVMModuleRef original = ir->module;

	ir->module = LLVMCloneModule(original);
	struct pgokit_error *err = ir_run_passes(ir, PASS);
	LLVMDisposeModule(ir->module);
	ir->module = original;
	return err;
}

static void set_options(const struct ir_gcov *options)
{
	char version[64];

	ir_set_switch("gcov-atomic-counter", options->is_atomic);
	if (!options->version)
		return;
	snprintf(version, sizeof(version), "-default-gcov-version=%.4s", options->version);
	ir_set_option(version);
}

struct pgokit_error *ir_insert_gcov(struct ir_module *ir, const struct ir_gcov *options)
{
	AUTO_FREE struct functions marked = { 0 };
	struct pgokit_error *err;

	set_options(options);
	if ((err = mark_unwanted(ir, options, &marked)) ||
	    (!options->writes_notes && (err = discard_notes(ir))) ||
	    (err = options->adds_counters ? ir_run_passes(ir, PASS) : run_on_copy(ir)))
		return err;
	FOR_EACH(function, &marked)
		ir_remove_attribute(*function, SKIPPED);
	if (options->avoids_red_zone)
		for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));)
			if (str_starts_with(ir_name(function), "__llvm_gcov_"))
				ir_add_attribute(ir, function, "noredzone");
	return NULL;
}
