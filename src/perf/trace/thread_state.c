#include "perf/trace/thread_state.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <elf.h>
#include <pthread.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "base/memory.h"

// The state components of the XSAVE area that hold vector and mask registers, by their numbers in
// the architecture. Each of the first 16 vector registers is spread over three components.
enum {
	COMPONENT_XMM = 1,        // bits 0 to 127 of registers 0 to 15
	COMPONENT_YMM_HIGH = 2,   // bits 128 to 255 of those
	COMPONENT_MASKS = 5,      // k0 to k7
	COMPONENT_ZMM_HIGH = 6,   // bits 256 to 511 of registers 0 to 15
	COMPONENT_UPPER_BANK = 7, // all of registers 16 to 31
	COMPONENT_COUNT = 8,
};

enum {
	CPUID_XSAVE_LEAF = 0xd, // its subleaf N gives the size and offset of component N
	XMM_OFFSET = 160,       // fixed, since this component is in the legacy FXSAVE region
	XSAVE_READ_SIZE = 4096, // enough for all the components above
	BANK_REGISTERS = 16,    // how many vector registers a component covers
};

enum {
	USER_CODE_64 = 0x33, // Linux's code segment selector for 64-bit user code
};

// The offset of each component in the area, or 0 if the processor lacks it. The offsets are looked
// up only once, because cpuid is slow in a virtual machine.
static unsigned component_offsets[COMPONENT_COUNT] = { [COMPONENT_XMM] = XMM_OFFSET };

static void find_components(void)
{
	for (unsigned component = COMPONENT_YMM_HIGH, size, unused; component < COMPONENT_COUNT;
	     component++)
		__get_cpuid_count(CPUID_XSAVE_LEAF, component, &size, &component_offsets[component],
		                  &unused, &unused);
}

// Copies a component's `count` items of `size` bytes to places that are `stride` bytes apart. Does
// nothing if the area does not hold the component.
static void copy_component(const struct iovec *area, int component, size_t count, size_t size,
                           void *to, size_t stride)
{
	size_t offset = component_offsets[component];

	if (offset && offset + count * size <= area->iov_len)
		for (size_t i = 0; i < count; i++)
			memcpy((char *)to + i * stride,
			       (const char *)area->iov_base + offset + i * size, size);
}

bool thread_state_read(pid_t thread, struct machine_state *out)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint64_t bytes[XSAVE_READ_SIZE / sizeof(uint64_t)];
	struct iovec area = { bytes, sizeof(bytes) };
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, thread, NULL, &r) != 0 || r.cs != USER_CODE_64 ||
	    ptrace(PTRACE_GETREGSET, thread, (long)NT_X86_XSTATE, &area) != 0)
		return false;
	*out = (struct machine_state){
		.general = { r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9,
		             r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip, r.fs_base },
		.flags = r.eflags,
	};
	memcpy(&out->fpu, bytes, offsetof(struct fpu_state, unused));
	pthread_once(&once, find_components);
	char *vectors = (char *)out->vectors;
	copy_component(&area, COMPONENT_XMM, BANK_REGISTERS, XMM_SIZE, vectors, VECTOR_SIZE);
	copy_component(&area, COMPONENT_YMM_HIGH, BANK_REGISTERS, YMM_SIZE - XMM_SIZE,
	               vectors + XMM_SIZE, VECTOR_SIZE);
	copy_component(&area, COMPONENT_ZMM_HIGH, BANK_REGISTERS, VECTOR_SIZE - YMM_SIZE,
	               vectors + YMM_SIZE, VECTOR_SIZE);
	copy_component(&area, COMPONENT_UPPER_BANK, BANK_REGISTERS, VECTOR_SIZE,
	               vectors + BANK_REGISTERS * VECTOR_SIZE, VECTOR_SIZE);
	copy_component(&area, COMPONENT_MASKS, ARRAY_LEN(out->masks), sizeof(*out->masks),
	               out->masks, sizeof(*out->masks));
	return true;
}

#else

bool thread_state_read(pid_t thread, struct machine_state *out)
{
	(void)thread;
	(void)out;
	return false;
}

#endif
