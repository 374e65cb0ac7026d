#include "ir/machine.h"

#include "base/memory.h"
#include "ir/attributes.h"
#include "ir/metadata.h"

static LLVMCodeModel code_model(const struct ir_module *ir)
{
	static const LLVMCodeModel models[] = { LLVMCodeModelTiny, LLVMCodeModelSmall,
		                                LLVMCodeModelKernel, LLVMCodeModelMedium,
		                                LLVMCodeModelLarge };
	LLVMMetadataRef flag = LLVMGetModuleFlag(ir->module, "Code Model", strlen("Code Model"));
	uint64_t number;

	if (!flag || !ir_operand_number(LLVMMetadataAsValue(ir->context, flag), 0, &number) ||
	    number >= ARRAY_LEN(models))
		return LLVMCodeModelDefault;
	return models[number];
}

// Most functions name their processor and its features. Those that do not, such as the wrappers of
// coroutines, get the machine's, and nothing with more features can be inlined into them. A
// `target` attribute lengthens a function's list, so the shortest list is the command line's.
static void find_processor(const struct ir_module *ir, struct str *processor, struct str *features)
{
	*processor = *features = str_from("");
	for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); function;
	     function = LLVMGetNextFunction(function)) {
		struct str name = ir_note(function, "target-cpu");
		struct str list = ir_note(function, "target-features");
		if (name.len && (!processor->len || list.len < features->len)) {
			*processor = name;
			*features = list;
		}
	}
}

LLVMTargetMachineRef ir_machine(struct ir_module *ir)
{
	const char *triple = LLVMGetTarget(ir->module);
	struct str processor, features;
	LLVMTargetRef target;

	if (ir->machine || !*triple)
		return ir->machine;
	if (!(target = llvm_find_target(triple)))
		return NULL;
	find_processor(ir, &processor, &features);
	// Position-independent code changes the cost of addresses, and so changes what is inlined.
	bool is_pic = ir_has_flag(ir, "PIC Level");
	ir->machine = LLVMCreateTargetMachine(
		target, triple, processor.data, features.data, LLVMCodeGenLevelDefault,
		is_pic ? LLVMRelocPIC : LLVMRelocDefault, code_model(ir));
	return ir->machine;
}
