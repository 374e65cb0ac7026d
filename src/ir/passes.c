#include "ir/passes.h"

#include <stdio.h>

#include "base/memory.h"
#include "ir/machine.h"
#include "ir/probes.h"

#define TIDY "simplifycfg<switch-range-to-icmp>"
#define COMBINE "instcombine<no-verify-fixpoint>"

void ir_set_option(const char *option)
{
	const char *arguments[] = { "pgokit", option };

	LLVMParseCommandLineOptions(ARRAY_LEN(arguments), arguments, "");
}

void ir_set_switch(const char *name, bool on)
{
	char option[128];

	snprintf(option, sizeof(option), "-%s=%d", name, on);
	ir_set_option(option);
}

struct pgokit_error *ir_run_passes(struct ir_module *ir, const char *pipeline)
{
	LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
	LLVMErrorRef failure = LLVMRunPasses(ir->module, pipeline, ir_machine(ir), options);

	LLVMDisposePassBuilderOptions(options);
	if (!failure)
		return TAKE(ir->reported);
	char *message = LLVMGetErrorMessage(failure);
	struct pgokit_error *err = error_new(ERROR_UNSUPPORTED, "%s: %s", ir->path, message);
	LLVMDisposeErrorMessage(message);
	return err;
}

// Runs the passes that tidy the front end's output, and then `last`.
static struct pgokit_error *run_early_passes(struct ir_module *ir, enum opt_level level,
                                             const char *last)
{
	AUTO(buffer_free) struct buffer pipeline = { 0 };

	if (ir->producer && ir->producer != llvm_release())
		warning(ir->warnings,
		        "%s: this IR comes from LLVM %u, but is prepared with the passes of LLVM "
		        "%u, "
		        "so some functions may not match the profile",
		        ir->path, ir->producer, llvm_release());
	buffer_printf(
		&pipeline,
		"%sannotation2metadata,forceattrs,declare-to-assign,inferattrs,coro-early,"
		"function<eager-inv>(ee-instrument,lower-expect,simplifycfg,sroa,early-cse%s)%s",
		llvm_release() >= LLVM_REMOVES_HEAP_ATTRIBUTES ? "memprof-remove-attributes," : "",
		level == LEVEL_O3 ? ",callsite-splitting" : "", last);
	buffer_char(&pipeline, '\0');
	struct pgokit_error *err = buffer_error(&pipeline);
	return err ? err : ir_run_passes(ir, pipeline.data);
}

struct pgokit_error *ir_prepare_for_counters(struct ir_module *ir, enum opt_level level)
{
	if (level == LEVEL_O0)
		return NULL;
	// The pipeline syntax cannot give the pre-instrumentation inliner its thresholds, so they
	// are set as options. clang gives that inliner no lower thresholds for cold code, so those
	// two are set too high to have any effect.
	ir_set_option("-inline-threshold=75");
	ir_set_option(level >= LEVEL_OS ? "-inlinehint-threshold=75" : "-inlinehint-threshold=325");
	ir_set_option("-inline-cold-callsite-threshold=100000");
	ir_set_option("-inlinecold-threshold=100000");
	return run_early_passes(ir, level,
	                        ",openmp-opt,ipsccp,called-value-propagation,globalopt,"
	                        "function<eager-inv>(mem2reg," COMBINE "," TIDY "),"
	                        "cgscc(inline<only-mandatory>,inline,"
	                        "function<eager-inv>(sroa,early-cse," TIDY "," COMBINE
	                        ")),globaldce");
}

struct pgokit_error *ir_prepare_for_samples(struct ir_module *ir, enum opt_level level,
                                            bool with_probes)
{
	const char *marking = with_probes ? "pseudo-probe" : "function(add-discriminators)";
	// Either pass would renumber the probes of a module that has them.
	struct pgokit_error *err = ir_has_probes(ir) ? NULL : ir_run_passes(ir, marking);

	return err || level == LEVEL_O0 ? err : run_early_passes(ir, level, "");
}

struct pgokit_error *ir_promote_calls(struct ir_module *ir, bool from_samples)
{
	ir_set_switch("icp-samplepgo", from_samples);
	return ir_run_passes(ir, "require<profile-summary>,pgo-icall-prom");
}

struct pgokit_error *ir_promote_sizes(struct ir_module *ir)
{
	return ir_run_passes(ir, "require<profile-summary>,function(pgo-memop-opt)");
}
