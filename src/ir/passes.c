#include "ir/passes.h"

#include <stdio.h>

#include "base/memory.h"
#include "ir/machine.h"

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
