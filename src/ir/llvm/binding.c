#include "ir/llvm/binding.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration.
#define FUNCTION(since, result, name, parameters) result(*name) parameters;
#include "ir/llvm/functions.h"

static const struct {
	const char *name;
	unsigned since;
	void *pointer;
} functions[] = {
#define FUNCTION(since, result, name, parameters) { #name, since, (void *)&(name) },
#include "ir/llvm/functions.h"
};

static struct {
	void *handle;
	unsigned release;
} bound;

// A file's name is the only sign of its release before LLVM 16.
static struct pgokit_error *check_release(void *handle, unsigned release)
{
	__auto_type get_version =
		(void (*)(unsigned *, unsigned *, unsigned *))dlsym(handle, "LLVMGetVersion");
	unsigned major = release, minor, patch;

	if (get_version)
		get_version(&major, &minor, &patch);
	return major == release ? NULL : error_new(ERROR_INVALID, "this is LLVM %u", major);
}

struct pgokit_error *llvm_bind(const char *file, unsigned release)
{
	// The library is never closed, because it registers functions to be run at exit.
	void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL), *addresses[ARRAY_LEN(functions)];
	struct pgokit_error *err;

	if (!handle)
		return error_new(ERROR_SYSTEM, "%s", dlerror());
	if ((err = check_release(handle, release)))
		return err;
	for (size_t i = 0; i < ARRAY_LEN(functions); i++)
		if (!(addresses[i] = dlsym(handle, functions[i].name)) &&
		    release >= functions[i].since)
			return error_new(ERROR_INVALID, "%s is missing", functions[i].name);
	for (size_t i = 0; i < ARRAY_LEN(functions); i++)
		memcpy(functions[i].pointer, (void *)&addresses[i], sizeof(addresses[i]));
	bound.handle = handle;
	bound.release = release;
	return NULL;
}

unsigned llvm_release(void)
{
	return bound.release;
}

void *llvm_symbol(const char *name)
{
	return dlsym(bound.handle, name);
}

static void register_target(const char *target)
{
	static const char *const parts[] = { "TargetInfo", "Target", "TargetMC" };
	char name[64];

	for (size_t part = 0; part < ARRAY_LEN(parts); part++) {
		snprintf(name, sizeof(name), "LLVMInitialize%s%s", target, parts[part]);
		void (*initialize)(void) = (void (*)(void))llvm_symbol(name);
		if (initialize)
			initialize();
	}
}

// LLVMInitializeAllTargets() and its like are inline functions in the headers, which list the
// targets of one build of LLVM. So each target that any build may have is looked up. Each one
// touches pages all over the library, so the usual ones come first, and the search stops early.
LLVMTargetRef llvm_find_target(const char *triple)
{
	static const char *const targets[] = {
		"X86",    "AArch64",     "AMDGPU",  "ARC",    "ARM",       "AVR",   "BPF",
		"CSKY",   "DirectX",     "Hexagon", "Lanai",  "LoongArch", "M68k",  "Mips",
		"MSP430", "NVPTX",       "PowerPC", "RISCV",  "Sparc",     "SPIRV", "SystemZ",
		"VE",     "WebAssembly", "XCore",   "Xtensa",
	};
	LLVMTargetRef target;

	for (size_t i = 0; i < ARRAY_LEN(targets); i++) {
		register_target(targets[i]);
		if (!LLVMGetTargetFromTriple(triple, &target, NULL))
			return target;
	}
	return NULL;
}
