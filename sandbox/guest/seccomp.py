"""A system call filter. bubblewrap brings none, and Podman's lets the code make namespaces."""

import ctypes
import errno
import os
import struct

# Numbers on x86-64 and on ARM64.
_Calls = dict[str, tuple[int, int | None]]
_REFUSED: _Calls = {
    "add_key": (248, 217),
    "bpf": (321, 280),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "mount": (165, 40),
    "mq_open": (240, 180),  # a message queue would outlive its attempt, in no folder that can be wiped
    "perf_event_open": (298, 241),
    "ptrace": (101, 117),
    "request_key": (249, 218),
    "setns": (308, 268),
    "syslog": (103, 116),
    "unshare": (272, 97),
    "userfaultfd": (323, 282),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
}
# Started by root, the code owns the host's /dev/null and its like. These succeed and do nothing.
_IGNORED: _Calls = {"chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452)}
_CLONE, _CLONE3, _SOCKET = (56, 220), 435, (41, 198)
MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_PR_SET_SECCOMP, _MODE_FILTER = 22, 2
_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000
_X32_CALLS, _CLONE_NEWUSER, _AF_VSOCK = 0x40000000, 0x10000000, 40


def add_to_the_engines() -> None:
    """For this process and its children. On an emulated or rarer processor, the engine's own has to do."""
    if (machine := os.uname().machine) in MACHINES:
        rules = ctypes.create_string_buffer(code := program(machine))
        described = struct.pack("HP", len(code) // 8, ctypes.addressof(rules))
        ctypes.CDLL(None).prctl(_PR_SET_SECCOMP, _MODE_FILTER, described, 0, 0)


def program(machine: str) -> bytes:
    """Classic BPF."""
    column, architecture = MACHINES[machine]

    def fail(test: int, value: int, code: int) -> list[tuple[int, int, int, int]]:
        return [(test, 0, 1, value), (_RETURN, 0, 0, _ERRNO | code)]

    def refuse_argument(call: int, test: int, value: int) -> list[tuple[int, int, int, int]]:
        check = [(_LOAD, 0, 0, _FIRST_ARGUMENT), *fail(test, value, errno.EPERM), (_RETURN, 0, 0, _ALLOW)]
        return [(_IF_EQUAL, 0, len(check), call), *check]

    lines = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, architecture),
        (_RETURN, 0, 0, _ERRNO | errno.EPERM),
    ]
    lines += [(_LOAD, 0, 0, _NUMBER), *fail(_IF_AT_LEAST, _X32_CALLS, errno.EPERM)]
    for calls, code in ((_REFUSED, errno.EPERM), (_IGNORED, 0)):
        for numbers in calls.values():
            if (number := numbers[column]) is not None:
                lines += fail(_IF_EQUAL, number, code)
    lines += fail(
        _IF_EQUAL, _CLONE3, errno.ENOSYS
    )  # a filter cannot read its flags; libc falls back to clone
    lines += refuse_argument(_CLONE[column], _IF_ANY_BIT, _CLONE_NEWUSER)
    lines += refuse_argument(_SOCKET[column], _IF_EQUAL, _AF_VSOCK)  # a network namespace does not confine it
    lines.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *line) for line in lines)
