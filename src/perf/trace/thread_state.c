#include "perf/trace/thread_state.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <elf.h>
#include <pthread.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

// The parts of the area that XSAVE writes.
enum {
	LOW_128 = 1,
	LOW_256 = 2,
	MASKS = 5,
	LOW_512 = 6,
	HIGH_REGISTERS = 7,
	PART_COUNT = 8,
};

enum {
	USER_CODE_64 = 0x33,
	DIRECTION_FLAG = 0x400,
};

// 0 for a part that the processor lacks. Asking is slow in a virtual machine.
static unsigned part_offsets[PART_COUNT] = { [LOW_128] = 160 };

static void find_parts(void)
{
	for (unsigned part = LOW_256, size, unused; part < PART_COUNT; part++)
		__get_cpuid_count(0xd, part, &size, &part_offsets[part], &unused, &unused);
}

// Spreads `count` items of a part over places that are `stride` apart.
static void copy_part(const struct iovec *area, int part, size_t count, size_t size, void *to,
                      size_t stride)
{
	size_t offset = part_offsets[part];

	if (offset && offset + count * size <= area->iov_len)
		for (size_t i = 0; i < count; i++)
			memcpy((char *)to + i * stride,
			       (const char *)area->iov_base + offset + i * size, size);
}

bool thread_state_read(pid_t thread, struct machine_state *out)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint64_t bytes[512];
	struct iovec area = { bytes, sizeof(bytes) };
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, thread, NULL, &r) != 0 || r.cs != USER_CODE_64 ||
	    (r.eflags & DIRECTION_FLAG) ||
	    ptrace(PTRACE_GETREGSET, thread, (long)NT_X86_XSTATE, &area) != 0)
		return false;
	*out = (struct machine_state){
		.general = { r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9,
		             r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip, r.fs_base },
		.flags = r.eflags,
	};
	pthread_once(&once, find_parts);
	char *vectors = (char *)out->vectors;
	copy_part(&area, LOW_128, 16, 16, vectors, VECTOR_SIZE);
	copy_part(&area, LOW_256, 16, 16, vectors + 16, VECTOR_SIZE);
	copy_part(&area, LOW_512, 16, 32, vectors + 32, VECTOR_SIZE);
	copy_part(&area, HIGH_REGISTERS, 16, VECTOR_SIZE, vectors + 16 * VECTOR_SIZE, VECTOR_SIZE);
	copy_part(&area, MASKS, 8, 8, out->masks, 8);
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
