"""What this x86-64 Linux machine allows, found out without pgokit.

A test that skipped on pgokit's own word would also skip when pgokit is broken.
"""

import ctypes
import functools
import os
import struct
import subprocess
import sys
from pathlib import Path

PTRACE, PROCESS_VM_READV, PERF_EVENT_OPEN = 101, 310, 298
PTRACE_SEIZE = 0x4206


def system_call(*words):
    return ctypes.CDLL(None).syscall(*map(ctypes.c_long, words))


def waiting_process():
    """Start a process that ends when its `with` block does."""
    return subprocess.Popen(["cat"], stdin=subprocess.PIPE)


def seize(pid):
    # A read of no bytes fails only if the call itself is forbidden.
    may_read = system_call(PROCESS_VM_READV, pid, 0, 0, 0, 0, 0) == 0
    return may_read and system_call(PTRACE, PTRACE_SEIZE, pid, 0, 0) == 0


@functools.cache
def may_trace(relation):
    """Whether a process may attach to its "child", or to its "sibling".

    Yama can allow the first and forbid the second, which is what --pid needs.
    """
    with waiting_process() as sibling:
        target = {"child": [], "sibling": [str(sibling.pid)]}[relation]
        answer = subprocess.check_output([sys.executable, __file__, *target], text=True)
    return {"True\n": True, "False\n": False}[answer]


def has_branch_records():
    cycles, branch_stack, any_in_user_code = 0, 1 << 11, 0b1001
    disabled_and_user_only = 0b1100001
    fields = cycles, 100000, branch_stack, disabled_and_user_only, any_in_user_code
    event = ctypes.create_string_buffer(struct.pack("4xIQQQ8xQ24xQ", 80, *fields))
    fd = system_call(PERF_EVENT_OPEN, ctypes.addressof(event), 0, -1, -1, 0)
    if fd >= 0:
        os.close(fd)
    return fd >= 0


def setting(name):
    """Return one of the kernel's settings, or 0 if this kernel lacks it."""
    path = Path("/proc/sys/kernel", name)
    return int(path.read_text()) if path.exists() else 0


def max_sample_rate():
    return setting("perf_event_max_sample_rate")


if __name__ == "__main__":
    with waiting_process() as child:
        print(seize(int(sys.argv[1]) if sys.argv[1:] else child.pid))
