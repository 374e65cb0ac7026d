#include "ir/module.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>

#include "base/io/input.h"
#include "base/io/lines.h"
#include "base/io/output.h"
#include "base/memory.h"
#include "ir/metadata.h"

static void free_message(char **message)
{
	LLVMDisposeMessage(*message);
}

static struct str without_last_newline(const char *message)
{
	struct str text = str_from(message);

	while (text.len && text.data[text.len - 1] == '\n')
		text.len--;
	return text;
}

// Without a handler, LLVM prints an error and ends the process.
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *context)
{
	struct ir_module *ir = context;
	LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(info);

	if (severity == LLVMDSNote || (severity == LLVMDSRemark && !ir->on_remark))
		return;
	AUTO(free_message) char *message = LLVMGetDiagInfoDescription(info);
	struct str text = without_last_newline(message);
	if (severity == LLVMDSRemark)
		ir->on_remark(ir->remark_context, message);
	else if (severity == LLVMDSWarning)
		warning(ir->warnings, "%s: %.*s", ir->path, STR_ARGS(text));
	else if (!ir->reported)
		ir->reported = error_new(ERROR_INVALID, "%s: %.*s", ir->path, STR_ARGS(text));
}

// Recognises the magic numbers of plain bitcode and of the bitcode wrapper.
static bool is_bitcode(struct str bytes)
{
	return str_starts_with(bytes, "BC\xc0\xde") || str_starts_with(bytes, "\xde\xc0\x17\x0b");
}

// Rejects input that is not text, with a clearer message than LLVM's parser would give. Also skips
// a byte order mark.
static struct pgokit_error *check_text(struct str *bytes, const char *path)
{
	if (!bytes->len)
		return error_new(ERROR_INVALID, "%s: the file is empty; expected LLVM IR", path);
	if (str_starts_with(*bytes, "\177ELF"))
		return error_new(ERROR_INVALID,
		                 "%s: this is machine code, not LLVM IR; compile with -emit-llvm",
		                 path);
	struct pgokit_error *err = lines_check_encoding(*bytes, path);
	*bytes = lines_new(*bytes, path).rest;
	return err;
}

// A NUL must follow `bytes`, since the text parser stops at it.
static struct pgokit_error *parse(struct ir_module *ir, struct str bytes)
{
	struct pgokit_error *err;
	AUTO(free_message) char *message = NULL;

	if (!is_bitcode(bytes) && (err = check_text(&bytes, ir->path)))
		return err;
	ir->context = LLVMContextCreate();
	LLVMContextSetDiagnosticHandler(ir->context, on_diagnostic, ir);

	LLVMMemoryBufferRef buffer =
		LLVMCreateMemoryBufferWithMemoryRange(bytes.data, bytes.len, ir->path, true);
	bool failed = LLVMParseIRInContext2(ir->context, buffer, &ir->module, &message);
	LLVMDisposeMemoryBuffer(buffer);
	if (failed) // LLVM's message already has the file name and the position.
		return error_new(ERROR_INVALID, "%.*s", STR_ARGS(without_last_newline(message)));
	return ir->reported ? TAKE(ir->reported) : ir_module_verify(ir);
}

static struct pgokit_error *parse_input(struct ir_module *ir, struct input *in)
{
	struct str bytes;
	struct pgokit_error *err = input_contents(in, &bytes);

	if (err)
		return err;
	AUTO(buffer_free) struct buffer copy = { 0 };
	buffer_str(&copy, bytes);
	buffer_char(&copy, '\0');
	input_free(in);
	*in = (struct input){ 0 };
	if ((err = buffer_error(&copy)))
		return err;
	return parse(ir, (struct str){ copy.data, copy.len - 1 });
}

struct pgokit_error *ir_module_load(struct ir_module *ir, const char *path,
                                    const struct warnings *warnings)
{
	AUTO(input_free) struct input in = { 0 };
	struct pgokit_error *err = input_open(&in, path);

	*ir = (struct ir_module){ .path = strcmp(path, "-") ? path : "<stdin>",
		                  .warnings = warnings };
	return err ? err : parse_input(ir, &in);
}

struct pgokit_error *ir_module_parse(struct ir_module *ir, struct str bytes, const char *path,
                                     const struct warnings *warnings)
{
	AUTO(input_free) struct input in = { 0 };
	struct pgokit_error *err = input_open_bytes(&in, path, bytes);

	*ir = (struct ir_module){ .path = path, .warnings = warnings };
	return err ? err : parse_input(ir, &in);
}

struct pgokit_error *ir_module_verify(const struct ir_module *ir)
{
	AUTO(free_message) char *message = NULL;

	if (!LLVMVerifyModule(ir->module, LLVMReturnStatusAction, &message))
		return NULL;
	return error_new(ERROR_INVALID, "%s: invalid IR: %.*s", ir->path,
	                 STR_ARGS(without_last_newline(message)));
}

// output_write() only reads the buffer, so it can borrow LLVM's memory.
static struct pgokit_error *write_bytes(const char *path, const char *bytes, size_t len)
{
	return output_write(path, &(struct buffer){ .data = (char *)bytes, .len = len });
}

struct pgokit_error *ir_module_save(const struct ir_module *ir, const char *path, bool as_text)
{
	struct pgokit_error *err = ir_module_verify(ir);

	if (err)
		return error_prefix(err, "nothing was written, as the result is broken: ");
	if (as_text) {
		AUTO(free_message) char *text = LLVMPrintModuleToString(ir->module);
		return text ? write_bytes(path, text, strlen(text)) : error_no_memory();
	}
	LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(ir->module);
	err = write_bytes(path, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
	LLVMDisposeMemoryBuffer(bitcode);
	return err;
}

struct str ir_module_source(const struct ir_module *ir)
{
	struct str source;

	source.data = LLVMGetSourceFileName(ir->module, &source.len);
	return source;
}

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

LLVMTargetMachineRef ir_module_machine(struct ir_module *ir)
{
	const char *triple = LLVMGetTarget(ir->module);
	AUTO(free_message) char *message = NULL;
	LLVMTargetRef target;

	if (ir->machine || !*triple)
		return ir->machine;
	LLVMInitializeAllTargetInfos();
	LLVMInitializeAllTargets();
	LLVMInitializeAllTargetMCs();
	if (LLVMGetTargetFromTriple(triple, &target, &message))
		return NULL;
	// The processor and features are left empty, because each function's attributes give its
	// own. The relocation model matters, because position-independent code changes the cost of
	// addresses, and so changes what is inlined.
	bool is_pic = ir_has_flag(ir, "PIC Level");
	ir->machine =
		LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelDefault,
	                                is_pic ? LLVMRelocPIC : LLVMRelocDefault, code_model(ir));
	return ir->machine;
}

void ir_module_free(struct ir_module *ir)
{
	if (ir->machine)
		LLVMDisposeTargetMachine(ir->machine);
	if (ir->context)
		LLVMContextDispose(ir->context); // This frees the module too.
	error_free(ir->reported);
	*ir = (struct ir_module){ 0 };
}
