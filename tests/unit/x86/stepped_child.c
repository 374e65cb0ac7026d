#include "stepped_child.h"

#include "../unit.h"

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
	assert_int_equal(ptrace(PTRACE_SETREGS, child->pid, NULL, r), 0);
}

void child_step(struct child *child)
{
	int status;

	assert_int_equal(ptrace(PTRACE_SINGLESTEP, child->pid, NULL, NULL), 0);
	assert_int_equal(waitpid(child->pid, &status, 0), child->pid);
	if (!WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP)
		fail_msg("the child has status %#x after %#llx", status, child->registers.rip);
	assert_int_equal(ptrace(PTRACE_GETREGS, child->pid, NULL, &child->registers), 0);
}
