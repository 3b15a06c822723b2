"""Keeps native code, whose file calls nothing of ours sees, from changing the disk in a replay."""

from __future__ import annotations

import contextlib
import os
import struct
import sys

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PATH_BENEATH, NO_NEW_PRIVILEGES = 1, 38
CHANGES = 0b111_1111_1111_0010
"""Every right to write, make, remove, move or truncate. A kernel before 6.2 lacks the last, and refuses the rules."""


def write_only_in(folders: list[str]) -> None:
    """Holds for this process and all that it starts. Without Linux's Landlock it does nothing."""
    import ctypes

    libc = ctypes.CDLL(None)
    rules = libc.syscall(CREATE_RULESET, struct.pack("Q", CHANGES), 8, 0) if sys.platform == "linux" else -1
    if rules < 0:
        return
    for folder in folders:
        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_PATH)
            libc.syscall(ADD_RULE, rules, PATH_BENEATH, struct.pack("=Qi", CHANGES, descriptor), 0)
            os.close(descriptor)
    libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    libc.syscall(RESTRICT_SELF, rules, 0)
    os.close(rules)
