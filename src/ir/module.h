// An LLVM module with a context of its own: reading, checking and writing it.
#pragma once

#include "base/buffer.h"
#include "ir/llvm/api.h"
#include "ir/llvm/library.h"

// A zeroed struct is a closed module. An open one must not be moved, because LLVM's diagnostic
// handler holds its address.
struct ir_module {
	const char *path; // borrowed; for messages
	LLVMContextRef context;
	LLVMModuleRef module;
	unsigned producer;               // the release that the IR names, or 0
	bool needs_later_compiler;       // a later release stands in for that one, unasked
	const struct warnings *warnings; // borrowed; gets LLVM's warnings

	// If set, this gets the text of each remark that a pass emits.
	void (*on_remark)(void *context, const char *text);
	void *remark_context;

	struct pgokit_error *reported; // the first error that LLVM reported
	LLVMTargetMachineRef machine;  // see ir_machine()
};

// Reads and verifies text IR or bitcode. The path "-" is standard input. The caller must free `ir`
// even on failure.
//
// If no libLLVM has been loaded yet, this loads one that can read the IR and is not older than
// `oldest_release`. It prefers the release that wrote the IR.
struct pgokit_error *ir_module_load(struct ir_module *ir, const char *path, unsigned oldest_release,
                                    const struct warnings *warnings);

// Like ir_module_load(), but reads from memory. `path` is used only in messages.
struct pgokit_error *ir_module_parse(struct ir_module *ir, struct str bytes, const char *path,
                                     unsigned oldest_release, const struct warnings *warnings);

struct pgokit_error *ir_module_verify(const struct ir_module *ir);

// Verifies the module, and then replaces `path` atomically. "-" is standard output.
struct pgokit_error *ir_module_save(const struct ir_module *ir, const char *path, bool as_text);

// The source path as the compiler was given it.
struct str ir_module_source(const struct ir_module *ir);

void ir_module_free(struct ir_module *ir);
