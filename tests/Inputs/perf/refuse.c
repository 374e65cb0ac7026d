// Usage: refuse perf|ptrace|memory COMMAND... Runs the command as a container would that forbids
// perf_event_open, ptrace or process_vm_readv.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int call = !strcmp(argv[1], "perf") ? SYS_perf_event_open : !strcmp(argv[1], "ptrace") ? SYS_ptrace : SYS_process_vm_readv;
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};

	if (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	    !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules }))
		execvp(argv[2], argv + 2);
	return 99;
}
