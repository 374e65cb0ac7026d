// Fits a profile to the chosen format and LLVM release, warns about what that loses, and calls the
// format's writer.
#include "format/release.h"
#include "sample/add.h"
#include "sample/order.h"
#include "sample/read/readers.h"
#include "sample/summary.h"
#include "sample/symbol_list.h"
#include "sample/write/writers.h"

struct fitter {
	struct sample_fitted *fitted;
	const struct warnings *warnings;
	bool has_vtables, has_attributes, has_inlinee_metadata;
	bool keeps_symbols;
};

static void fitted_free(struct sample_fitted *fitted)
{
	free((void *)fitted->functions.items);
	free((void *)fitted->symbols.items);
	sample_name_set_free(&fitted->names);
	summary_free(&fitted->summary);
	sample_profile_free(&fitted->rewritten);
	arena_free(&fitted->scratch);
}

static void find_features(struct fitter *f, const struct sample_function *function)
{
	f->has_vtables |= function->vtables.len > 0;
	f->has_attributes |= function->attributes != 0;
	FOR_EACH(inlinee, &function->inlinees) {
		const struct sample_function *callee = inlinee->function;
		f->has_inlinee_metadata |= callee->checksum || callee->attributes;
		find_features(f, callee);
	}
}

// Returns whether a feature is `present` and can be written, and warns if it is present but cannot
// be. Extbinary holds every feature, plain binary holds none, and `in_text` says whether text does.
// `since` is the first LLVM release that reads the feature.
static bool can_write(const struct fitter *f, bool present, bool in_text, unsigned since,
                      const char *what, const char *outcome)
{
	const struct sample_write_options *options = &f->fitted->options;

	if (!present)
		return false;
	if (options->format == SAMPLE_FORMAT_BINARY ||
	    (options->format == SAMPLE_FORMAT_TEXT && !in_text)) {
		warning(f->warnings, "the %s format cannot hold %s; %s",
		        sample_format_name(options->format), what, outcome);
		return false;
	}
	if (options->release < since) {
		warning(f->warnings, "LLVM %u cannot read %s, which came with %u; %s",
		        options->release, what, since, outcome);
		return false;
	}
	return true;
}

static void choose_features(struct fitter *f, const struct sample_profile *profile)
{
	static const struct {
		enum sample_flag flag;
		bool in_text;
		unsigned since;
		const char *what, *outcome;
	} flags[] = {
		{ SAMPLE_CONTEXTS, true, RELEASE_WITH_CONTEXTS, "calling contexts",
		  "those of each function are added up" },
		{ SAMPLE_PROBES, true, RELEASE_WITH_CONTEXTS, "pseudo-probe checksums",
		  "they are left out, so a compiler will take the probes for lines" },
		{ SAMPLE_FS_DISCRIMINATORS, false, RELEASE_WITH_ATTRIBUTES,
		  "the mark of flow-sensitive discriminators", "it is left out" },
		{ SAMPLE_PARTIAL, false, 0, "the mark of a partial profile", "it is left out" },
	};
	static const char left_out[] = "they are left out";
	struct sample_fitted *fitted = f->fitted;
	struct sample_write_options *options = &fitted->options;

	fitted->flags = profile->flags;
	for (size_t i = 0; i < ARRAY_LEN(flags); i++)
		if (!can_write(f, profile->flags & flags[i].flag, flags[i].in_text, flags[i].since,
		               flags[i].what, flags[i].outcome))
			fitted->flags &= ~(uint32_t)flags[i].flag;
	f->keeps_symbols =
		can_write(f, profile->symbols.len > 0, false, 0, "a symbol list", "it is left out");
	bool wants_vtables = f->has_vtables || options->vtables == SAMPLE_VTABLES_ALWAYS;
	fitted->vtables = can_write(f, wants_vtables && options->vtables != SAMPLE_VTABLES_NEVER,
	                            true, RELEASE_WITH_VTABLES, "vtable counts", left_out);
	fitted->attributes = can_write(f, f->has_attributes, true, RELEASE_WITH_ATTRIBUTES,
	                               "inlining attributes", left_out);
	bool has_metadata = fitted->attributes || (fitted->flags & SAMPLE_PROBES);
	can_write(f, has_metadata && f->has_inlinee_metadata, true, RELEASE_WITH_CONTEXT_TABLE,
	          "checksums and attributes of inlined functions", left_out);
	fitted->inlinee_metadata = options->release >= RELEASE_WITH_CONTEXT_TABLE;
	if (options->format == SAMPLE_FORMAT_EXTBINARY && (fitted->flags & SAMPLE_CONTEXTS)) {
		if (fitted->inlinee_metadata && f->has_inlinee_metadata)
			warning(f->warnings,
			        "with calling contexts, the extbinary format cannot hold checksums "
			        "and attributes of inlined functions; %s",
			        left_out);
		fitted->inlinee_metadata = false;
	}
	can_write(f, options->compress, false, 0, "compressed sections", "nothing is compressed");
	can_write(f, options->use_md5, false, 0, "a table of MD5 names", "names are not hashed");
	options->split_layout =
		can_write(f, options->split_layout, true,
	                  options->format == SAMPLE_FORMAT_TEXT ? RELEASE_WITH_FLAT_MARKS
	                                                        : RELEASE_WITH_CONTEXTS,
	                  "a split layout", "the usual one is written");
}

struct pgokit_error *sample_spell_context(struct sample_fitted *fitted,
                                          const struct sample_function *function,
                                          struct buffer *out)
{
	AUTO_FREE struct sample_frames frames = { 0 };
	struct sample_function parsed;
	struct pgokit_error *err;
	size_t start = out->len;

	buffer_char(out, '[');
	sample_print_context(out, function);
	buffer_char(out, ']');
	if (out->failed)
		return error_no_memory();
	struct str text = str_skip(buffer_contents(out), start);
	if ((err = sample_parse_context(&fitted->rewritten, text, &frames, &parsed)))
		return err;
	if (parsed.name && parsed.name->hash == function->name->hash &&
	    parsed.callers.len == function->callers.len)
		return NULL;
	return error_new(
		ERROR_UNSUPPORTED,
		"the context %.*s would not read back; use --extbinary, for LLVM %d or later",
		STR_ARGS(text), RELEASE_WITH_CONTEXT_TABLE);
}

// Fills `fitted->rewritten` with functions that have no callers. If the output cannot hold
// contexts, the contexts of each function are summed. Otherwise the output is for LLVM 12 or 13,
// which expect each context as a name like "[main:3 @ f]".
static struct pgokit_error *rewrite_contexts(struct sample_fitted *fitted,
                                             const struct sample_profile *profile)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct pgokit_error *err;

	FOR_EACH(function, &profile->functions) {
		const struct name *name = (*function)->name;
		if (fitted->flags & SAMPLE_CONTEXTS) {
			text.len = 0;
			if ((err = sample_spell_context(fitted, *function, &text)))
				return err;
			if (!(name = sample_name(&fitted->rewritten, buffer_contents(&text))))
				return error_no_memory();
		}
		struct sample_function *sum =
			sample_get_function(&fitted->rewritten, name, SAMPLE_NO_CALLERS);
		if (!sum || !sample_add_function(&fitted->rewritten, sum, *function, 1))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *choose_names(struct fitter *f, bool spells_contexts)
{
	struct sample_fitted *fitted = f->fitted;
	struct sample_write_options *options = &fitted->options;
	size_t hashes = fitted->names.hashes, plain = fitted->names.list.len - hashes;

	FOR_EACH(name, &fitted->names.list)
		if (str_contains(name_str(*name), ".__uniq."))
			fitted->flags |= SAMPLE_UNIQUE_SUFFIXES;
	if (spells_contexts && (hashes || options->use_md5))
		return error_new(
			ERROR_UNSUPPORTED,
			"LLVM %u cannot read calling contexts with MD5 names, which came with %d",
			options->release, RELEASE_WITH_CONTEXT_TABLE);
	if (hashes && options->format == SAMPLE_FORMAT_BINARY)
		warning(f->warnings, "the binary format cannot hold MD5 names; they are written as "
		                     "numbers, which a compiler will not match to functions");
	if (hashes && options->format == SAMPLE_FORMAT_EXTBINARY && !options->use_md5) {
		options->use_md5 = true;
		if (plain)
			warning(f->warnings,
			        "%zu of %zu names are known only by their MD5, so all are written "
			        "that way",
			        hashes, hashes + plain);
	}
	return NULL;
}

// Only real names go into the symbol list. LLVM 23 and earlier read that section as plain names,
// even if it is flagged as holding MD5 hashes.
static struct pgokit_error *choose_symbols(struct fitter *f, const struct sample_profile *profile)
{
	struct sample_fitted *fitted = f->fitted;
	size_t nameless;

	if (!sample_spell_symbols(profile, &fitted->names, &fitted->symbols, &nameless))
		return error_no_memory();
	if (nameless)
		warning(f->warnings,
		        "%zu of %zu listed symbols are known only by their MD5, which LLVM %u "
		        "cannot read; they are left out, unless --prof-sym-list gives their names",
		        nameless, nameless + fitted->symbols.len, fitted->options.release);
	return NULL;
}

static struct pgokit_error *fit_profile(struct fitter *f, const struct sample_profile *profile)
{
	struct sample_fitted *fitted = f->fitted;
	const struct sample_function_list *functions = &profile->functions;
	struct pgokit_error *err;

	FOR_EACH(function, functions)
		find_features(f, *function);
	choose_features(f, profile);
	bool spells_contexts = (fitted->flags & SAMPLE_CONTEXTS) &&
	                       fitted->options.format == SAMPLE_FORMAT_EXTBINARY &&
	                       fitted->options.release < RELEASE_WITH_CONTEXT_TABLE;
	if (spells_contexts || (profile->flags & ~fitted->flags & SAMPLE_CONTEXTS)) {
		if ((err = rewrite_contexts(fitted, profile)))
			return err;
		if (!spells_contexts) {
			fitted->rewritten.flags = profile->flags & SAMPLE_PROBES;
			if ((err = sample_profile_settle(&fitted->rewritten, f->warnings)))
				return err;
		}
		functions = &fitted->rewritten.functions;
	}
	FOR_EACH(function, functions) {
		if (!(fitted->flags & SAMPLE_CONTEXTS) && (*function)->name->text[0] == '[')
			return error_new(ERROR_UNSUPPORTED,
			                 "the name '%s' would read back as a calling context",
			                 (*function)->name->text);
		if (!VECTOR_PUSH(&fitted->functions, *function))
			return error_no_memory();
	}
	if (!sample_sort_functions(&fitted->functions) ||
	    !sample_collect_names(&fitted->functions, &fitted->names) ||
	    !sample_name_set_sort(&fitted->names))
		return error_no_memory();
	if (f->keeps_symbols && (err = choose_symbols(f, profile)))
		return err;
	if (fitted->options.format != SAMPLE_FORMAT_TEXT &&
	    (err = sample_summarize(profile, &fitted->summary)))
		return err;
	return choose_names(f, spells_contexts);
}

struct pgokit_error *sample_write(const struct sample_profile *profile,
                                  const struct sample_write_options *options,
                                  const struct warnings *warnings, struct buffer *out)
{
	AUTO(fitted_free) struct sample_fitted fitted = {
		.options = *options,
		.rewritten.names = profile->names,
	};
	struct fitter fitter = { .fitted = &fitted, .warnings = warnings };
	struct pgokit_error *err;

	if (options->format == SAMPLE_FORMAT_COMPACT || options->format == SAMPLE_FORMAT_GCOV)
		return error_new(ERROR_UNSUPPORTED,
		                 "sample profiles in the %s format can be read, but not written",
		                 sample_format_name(options->format));
	if (!options->release)
		fitted.options.release = NEWEST_RELEASE;
	if ((err = fit_profile(&fitter, profile)))
		return err;
	if (options->format == SAMPLE_FORMAT_TEXT)
		err = sample_write_text(&fitted, out);
	else if (options->format == SAMPLE_FORMAT_EXTBINARY)
		err = sample_write_extbinary(&fitted, out);
	else
		sample_write_binary(&fitted, out);
	return err ? err : buffer_error(out);
}
