#include "ir/module.h"

#include "base/io/input.h"
#include "base/io/lines.h"
#include "base/io/output.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "ir/llvm/producer.h"
#include "ir/values.h"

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

// These calls have source locations but no code, so they would pass for places that a sample could
// belong to. Releases that have them are used only for reading, so no output loses them.
static void erase_debug_calls(const struct ir_module *ir)
{
	for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); function;
	     function = LLVMGetNextFunction(function))
		if (str_starts_with(ir_name(function), "llvm.dbg."))
			ir_erase_calls_to(function);
}

// A NUL must follow `bytes`, since the text parser stops at it.
static struct pgokit_error *parse(struct ir_module *ir, struct str bytes)
{
	AUTO(free_message) char *message = NULL;
	struct pgokit_error *err;

	ir->context = LLVMContextCreate();
	LLVMContextSetDiagnosticHandler(ir->context, on_diagnostic, ir);

	// The parser frees the buffer. Its message already has the file name and the position.
	LLVMMemoryBufferRef buffer =
		LLVMCreateMemoryBufferWithMemoryRange(bytes.data, bytes.len, ir->path, true);
	if (LLVMParseIRInContext(ir->context, buffer, &ir->module, &message))
		return error_new(ERROR_INVALID, "%.*s", STR_ARGS(without_last_newline(message)));
	if ((err = ir->reported ? TAKE(ir->reported) : ir_module_verify(ir)))
		return err;
	if (llvm_release() < LLVM_DEBUG_RECORDS)
		erase_debug_calls(ir);
	return NULL;
}

// Text does not say reliably whose syntax it has. So if one release rejects it, the others are
// tried. If all do, the first one's error is returned.
static struct pgokit_error *parse_with_another(struct ir_module *ir, struct str text,
                                               struct llvm_search *search,
                                               struct pgokit_error *first)
{
	const struct ir_module closed = { .path = ir->path,
		                          .producer = ir->producer,
		                          .warnings = ir->warnings };
	struct pgokit_error *err;

	for (;;) {
		ir_module_free(ir);
		*ir = closed;
		if ((err = llvm_load_next(search))) {
			error_free(err);
			return first;
		}
		if (!(err = parse(ir, text))) {
			error_free(first);
			return NULL;
		}
		error_free(err);
	}
}

// A release reads the bitcode of all earlier ones, but not that of later ones.
static struct pgokit_error *load_and_parse(struct ir_module *ir, struct str bytes, unsigned oldest)
{
	bool is_bitcode = llvm_is_bitcode(bytes);
	unsigned producer = ir->producer;
	struct llvm_search search =
		llvm_search_from(is_bitcode ? (unsigned)max_u64(oldest, producer) : oldest,
	                         producer >= LLVM_OLDEST_WRITER ? producer : 0, NULL);
	struct pgokit_error *err;

	if ((is_bitcode && (err = llvm_check_known("the bitcode of LLVM", producer))) ||
	    (err = llvm_load_next(&search)))
		return error_prefix(err, "%s: ", ir->path);
	ir->needs_later_compiler = producer && producer < llvm_release();
	if (!(err = parse(ir, bytes)) || is_bitcode)
		return err;
	if (producer > llvm_release())
		err = error_suffix(err,
		                   "\n  this IR comes from clang %u, and was read with LLVM %u",
		                   producer, llvm_release());
	return parse_with_another(ir, bytes, &search, err);
}

static struct pgokit_error *parse_input(struct ir_module *ir, struct input *in, unsigned oldest)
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
	bytes = (struct str){ copy.data, copy.len - 1 };
	if (!llvm_is_bitcode(bytes) && (err = check_text(&bytes, ir->path)))
		return err;
	ir->producer = llvm_producer(bytes);
	if (!llvm_release())
		return load_and_parse(ir, bytes, oldest);
	if (llvm_is_bitcode(bytes) && ir->producer > llvm_release())
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: LLVM %u cannot read the bitcode of LLVM %u", ir->path,
		                 llvm_release(), ir->producer);
	return parse(ir, bytes);
}

struct pgokit_error *ir_module_load(struct ir_module *ir, const char *path, unsigned oldest_release,
                                    const struct warnings *warnings)
{
	AUTO(input_free) struct input in = { 0 };
	struct pgokit_error *err = input_open(&in, path);

	*ir = (struct ir_module){ .path = strcmp(path, "-") ? path : "<stdin>",
		                  .warnings = warnings };
	return err ? err : parse_input(ir, &in, oldest_release);
}

struct pgokit_error *ir_module_parse(struct ir_module *ir, struct str bytes, const char *path,
                                     unsigned oldest_release, const struct warnings *warnings)
{
	AUTO(input_free) struct input in = { 0 };
	struct pgokit_error *err = input_open_bytes(&in, path, bytes);

	*ir = (struct ir_module){ .path = path, .warnings = warnings };
	return err ? err : parse_input(ir, &in, oldest_release);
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

void ir_module_free(struct ir_module *ir)
{
	if (ir->machine)
		LLVMDisposeTargetMachine(ir->machine);
	if (ir->context)
		LLVMContextDispose(ir->context); // This frees the module too.
	error_free(ir->reported);
	*ir = (struct ir_module){ 0 };
}
