#include "explain/survey/crate.h"

#include "apply/samples/names.h"
#include "binary/contents.h"
#include "ir/llvm/binding.h"

// Only the passes of rustc's own release give its control flow hashes.
static struct pgokit_error *load_library(const struct survey *survey,
                                         const struct cargo_build *build)
{
	struct llvm_search search =
		survey->counters ? llvm_search_exact(build->release, NULL)
				 : llvm_search_from(build->release, build->release, NULL);
	struct pgokit_error *err = llvm_check_known("rustc's LLVM", build->release);

	if (err)
		return err;
	if (survey->counters && build->release < LLVM_OLDEST_WRITER)
		return error_new(
			ERROR_UNSUPPORTED,
			"this rustc has LLVM %u, but judging counters needs LLVM %d, which "
			"came with Rust 1.82; give the instrumented program instead",
			build->release, LLVM_OLDEST_WRITER);
	return build->library ? error_prefix(llvm_bind(build->library, build->release),
	                                     "%s: ", build->library)
	                      : llvm_load_next(&search);
}

struct pgokit_error *survey_rust_module(struct survey *survey, const struct cargo_build *build,
                                        const struct crate *crate, const char *module,
                                        const struct warnings *warnings)
{
	AUTO(ir_module_free) struct ir_module ir = { 0 };
	struct survey_origin origin = {
		.unit = { .path = str_from(crate->source),
		          .release = build->release,
		          .is_foreign = crate->is_build_tool },
		.prepare = true,
		.level = crate->level,
	};
	struct pgokit_error *err;

	if (!crate->is_build_tool)
		origin.unit.use = crate->use;
	if (!survey_has_profile(survey)) {
		survey_send_empty_unit(survey, origin.unit);
		return NULL;
	}
	if ((err = load_library(survey, build)) ||
	    (err = ir_module_load(&ir, module, LLVM_OLDEST_READER, warnings)))
		return err;
	ir.path = crate->source;
	return survey_module(survey, &ir, origin);
}

struct pgokit_error *survey_rust_program(struct survey *survey, const struct crate *crate)
{
	AUTO(binary_close) struct binary *binary = NULL;
	AUTO_FREE struct binary_symbols symbols = { 0 };
	struct pgokit_error *err;

	if ((err = binary_open(crate->program, &binary)) ||
	    (err = binary_read_symbols(binary, &symbols, NULL)))
		return err;
	survey_send_empty_unit(
		survey, (struct code_unit){ .path = str_from(crate->source), .is_foreign = true });
	FOR_EACH(symbol, &symbols)
		code_send_function(&survey->messages,
		                   &(struct code_function){
					   .name = sample_plain_name(str_from(symbol->name)) });
	return NULL;
}
