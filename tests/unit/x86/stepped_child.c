#include "stepped_child.h"

#include "../unit.h"
#include "forms.h"

#include <cpuid.h>
#include <elf.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	EXIT_MAY_NOT_TRACE = 77
};

// The two processes take turns, which is several times faster on one processor than on two.
static void keep_to_one_processor(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)sched_getcpu(), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

int child_set_up(void **state)
{
	// Programs compute with their own addresses, so only a fixed place makes a run repeatable.
	// This one is beyond 32 bits, and AddressSanitizer leaves it free.
	void *place = (void *)0x200000000000; // NOLINT(performance-no-int-to-ptr)
	struct child *child = test_calloc(1, sizeof(*child));

	*state = child;
	keep_to_one_processor();
	child->memory = mmap(place, sizeof(*child->memory), PROT_READ | PROT_WRITE | PROT_EXEC,
	                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return child->memory == MAP_FAILED ? -1 : 0;
}

static void stop(struct child *child)
{
	if (child->pid > 0) {
		kill(child->pid, SIGKILL);
		waitpid(child->pid, NULL, 0);
	}
	child->pid = 0;
}

int child_tear_down(void **state)
{
	struct child *child = *state;

	stop(child);
	munmap(child->memory, sizeof(*child->memory));
	test_free(child);
	return 0;
}

static bool may_read(const struct child *child)
{
	uint8_t byte;
	struct iovec here = { &byte, 1 }, there = { child->memory->data, 1 };

	return process_vm_readv(child->pid, &here, 1, &there, 1, 0) == 1;
}

void child_start(struct child *child)
{
	struct child_memory *memory = child->memory;
	struct user_regs_struct *r = &child->registers;
	int status;

	stop(child);
	child->pid = fork();
	assert_true(child->pid >= 0);
	if (!child->pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
			_exit(EXIT_MAY_NOT_TRACE);
		raise(SIGSTOP);
		_exit(1);
	}
	assert_int_equal(waitpid(child->pid, &status, 0), child->pid);
	if (!WIFSTOPPED(status)) {
		child->pid = 0;
		assert_int_equal(WEXITSTATUS(status), EXIT_MAY_NOT_TRACE);
		skip_because("ptrace is not allowed here");
	}
	if (!may_read(child))
		skip_because("process_vm_readv is not allowed here");
	assert_int_equal(ptrace(PTRACE_GETREGS, child->pid, NULL, r), 0);
	*r = (struct user_regs_struct){
		.cs = r->cs,
		.ss = r->ss,
		.orig_rax = UINT64_MAX, // The kernel must not restart the call that stopped it.
		.rip = (uintptr_t)memory->code,
		.rsp = (uintptr_t)memory->stack + CHILD_PAGE +
		       256, // Calls cross into another page.
		.fs_base = (uintptr_t)memory->data,
	};
	child_set_registers(child);
}

bool child_try_step(struct child *child)
{
	int status;

	assert_int_equal(ptrace(PTRACE_SINGLESTEP, child->pid, NULL, NULL), 0);
	assert_int_equal(waitpid(child->pid, &status, 0), child->pid);
	assert_true(WIFSTOPPED(status));
	assert_int_equal(ptrace(PTRACE_GETREGS, child->pid, NULL, &child->registers), 0);
	return WSTOPSIG(status) == SIGTRAP;
}

void child_step(struct child *child)
{
	if (!child_try_step(child))
		fail_msg("the child faults at %#llx", child->registers.rip);
}

void child_set_registers(struct child *child)
{
	assert_int_equal(ptrace(PTRACE_SETREGS, child->pid, NULL, &child->registers), 0);
}

void child_set_vectors(struct child *child, const uint8_t *bytes)
{
	static const unsigned components[] = { 2, 5, 6,
		                               7 }; // of the XSAVE area, for AVX and AVX-512
	static struct {
		struct user_fpregs_struct legacy;
		uint64_t components_in_use;
		uint8_t rest[4 * CHILD_PAGE];
	} area;
	struct iovec whole = { &area, sizeof(area) };

	assert_int_equal(ptrace(PTRACE_GETREGSET, child->pid, (long)NT_X86_XSTATE, &whole), 0);
	area.legacy.cwd = 0x37f;
	area.legacy.swd = 0;
	area.legacy.ftw = 0x0f;
	area.legacy.mxcsr = 0x1f80;
	memcpy(area.legacy.st_space, bytes, sizeof(area.legacy.st_space));
	memcpy(area.legacy.xmm_space, bytes + 128, sizeof(area.legacy.xmm_space));
	area.components_in_use |= 3;
	for (size_t i = 0; i < 4 && processor_has(i ? AVX512 : AVX2); i++) {
		unsigned size, offset, unused;
		__cpuid_count(0xd, components[i], size, offset, unused, unused);
		memcpy((uint8_t *)&area + offset, bytes + offset, size);
		area.components_in_use |= 1U << components[i];
	}
	assert_int_equal(ptrace(PTRACE_SETREGSET, child->pid, (long)NT_X86_XSTATE, &whole), 0);
}

void child_write(struct child *child, uint64_t address, const void *bytes, size_t size)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	struct iovec here = { (void *)bytes, size }, there = { (void *)address, size };

	assert_int_equal(process_vm_writev(child->pid, &here, 1, &there, 1, 0), size);
}
