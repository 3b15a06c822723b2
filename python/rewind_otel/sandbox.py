"""Keeps native code, whose calls nothing of ours sees, from changing the disk or going live in a replay."""

from __future__ import annotations

import contextlib
import os
import struct
import sys

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PATH_BENEATH, NO_NEW_PRIVILEGES = 1, 38
CHANGES = 0b111_1111_1111_0010
"""Every right to write, make, remove, move or truncate. A kernel before 6.2 lacks the last, and refuses the rules."""
TCP_CONNECTIONS = 0b10
"""A kernel before 6.7 lacks this one."""


def confine(folders: list[str], is_offline: bool) -> None:
    """Lets this process, and all that it starts, write only in `folders`. Without Linux's Landlock it does nothing."""
    import ctypes

    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None)
    rules = libc.syscall(CREATE_RULESET, struct.pack("QQ", CHANGES, TCP_CONNECTIONS * is_offline), 16, 0)
    if rules < 0:
        return confine(folders, False) if is_offline else None
    for folder in folders:
        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_PATH)
            libc.syscall(ADD_RULE, rules, PATH_BENEATH, struct.pack("=Qi", CHANGES, descriptor), 0)
            os.close(descriptor)
    libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    libc.syscall(RESTRICT_SELF, rules, 0)
    os.close(rules)
