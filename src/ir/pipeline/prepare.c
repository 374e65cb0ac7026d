#include "ir/pipeline/prepare.h"

#include "base/memory.h"
#include "ir/passes.h"
#include "ir/probes.h"

#define TIDY "simplifycfg<switch-range-to-icmp>"
#define COMBINE "instcombine<no-verify-fixpoint>"
#define OPENING "annotation2metadata,forceattrs,declare-to-assign"

static struct pgokit_error *run_opening(struct ir_module *ir, const struct ir_gcov *gcov)
{
	if (ir->producer && ir->producer != llvm_release())
		warning(ir->warnings,
		        "%s: this IR comes from LLVM %u, but is prepared with the passes of LLVM "
		        "%u, so some functions may not match the profile",
		        ir->path, ir->producer, llvm_release());
	struct pgokit_error *err = ir_run_passes(ir, llvm_release() >= LLVM_REMOVES_HEAP_ATTRIBUTES
	                                                     ? "memprof-remove-attributes," OPENING
	                                                     : OPENING);
	return err || !gcov ? err : ir_insert_gcov(ir, gcov);
}

// Runs the passes that tidy the front end's output, and then `last`.
static struct pgokit_error *run_tidying(struct ir_module *ir, enum opt_level level,
                                        const char *last)
{
	AUTO(buffer_free) struct buffer pipeline = { 0 };

	buffer_printf(
		&pipeline,
		"inferattrs,coro-early,"
		"function<eager-inv>(ee-instrument,lower-expect,simplifycfg,sroa,early-cse%s)%s",
		level == LEVEL_O3 ? ",callsite-splitting" : "", last);
	buffer_char(&pipeline, '\0');
	struct pgokit_error *err = buffer_error(&pipeline);
	return err ? err : ir_run_passes(ir, pipeline.data);
}

struct pgokit_error *ir_prepare_for_counters(struct ir_module *ir, enum opt_level level,
                                             const struct ir_gcov *gcov)
{
	struct pgokit_error *err;

	if (level == LEVEL_O0)
		return NULL;
	if ((err = run_opening(ir, gcov)))
		return err;
	// The pipeline syntax cannot give the pre-instrumentation inliner its thresholds, so they
	// are set as options. clang gives that inliner no lower thresholds for cold code, so those
	// two are set too high to have any effect.
	ir_set_option("-inline-threshold=75");
	ir_set_option(level >= LEVEL_OS ? "-inlinehint-threshold=75" : "-inlinehint-threshold=325");
	ir_set_option("-inline-cold-callsite-threshold=100000");
	ir_set_option("-inlinecold-threshold=100000");
	return run_tidying(ir, level,
	                   ",openmp-opt,ipsccp,called-value-propagation,globalopt,"
	                   "function<eager-inv>(mem2reg," COMBINE "," TIDY "),"
	                   "cgscc(inline<only-mandatory>,inline,"
	                   "function<eager-inv>(sroa,early-cse," TIDY "," COMBINE ")),globaldce");
}

struct pgokit_error *ir_prepare_for_samples(struct ir_module *ir, enum opt_level level,
                                            const struct ir_gcov *gcov, bool with_probes)
{
	// Either kind of marking would renumber the probes of a module that has them.
	bool needs_marks = !ir_has_probes(ir), optimises = level != LEVEL_O0;
	struct pgokit_error *err;

	if ((needs_marks && !with_probes &&
	     (err = ir_run_passes(ir, "function(add-discriminators)"))) ||
	    (optimises && (err = run_opening(ir, gcov))) ||
	    (needs_marks && with_probes && (err = ir_run_passes(ir, "pseudo-probe"))))
		return err;
	return optimises ? run_tidying(ir, level, "") : NULL;
}
