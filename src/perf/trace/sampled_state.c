#include "perf/trace/sampled_state.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
	REGISTER_R8 = 8,
	// glibc's thread descriptor has its robust list within this many words of its start.
	DESCRIPTOR_WORDS = 128,
	DESCRIPTOR_SELF = 2, // Besides the first, this word of it points to the descriptor.
};

// Only ptrace can ask for the fs base, which is the address of the thread's descriptor. But glibc
// registers a list of robust mutexes that lies in that descriptor, and the descriptor's start can
// be recognised by its pointers to itself. Returns 0 for a thread of another C library.
static uint64_t find_thread_pointer(pid_t thread)
{
	uint64_t words[DESCRIPTOR_WORDS];
	char *list = NULL;
	size_t size;

	if (syscall(SYS_get_robust_list, thread, &list, &size) != 0 || !list)
		return 0;
	struct iovec here = { words, sizeof(words) },
		     there = { list - sizeof(words), sizeof(words) };
	if (process_vm_readv(thread, &here, 1, &there, 1, 0) != sizeof(words))
		return 0;
	for (size_t i = DESCRIPTOR_WORDS - DESCRIPTOR_SELF; i--;) {
		uint64_t address = (uintptr_t)there.iov_base + i * sizeof(*words);
		if (words[i] == address && words[i + DESCRIPTOR_SELF] == address)
			return address;
	}
	return 0;
}

bool sampled_state_read(const struct register_sample *s, struct machine_state *out)
{
	if (s->abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	uint64_t thread_pointer = find_thread_pointer((pid_t)s->head.thread);
	*out = (struct machine_state){
		.general = { s->ax, s->cx, s->dx, s->bx, s->sp, s->bp, s->si, s->di,
		             [REGISTER_IP] = s->ip, [REGISTER_FS] = thread_pointer },
		.flags = s->flags,
		.unknown = UNKNOWN_EXTENDED | (thread_pointer ? 0 : UNKNOWN_FS),
	};
	memcpy(&out->general[REGISTER_R8], s->r8_to_r15, sizeof(s->r8_to_r15));
	return true;
}
