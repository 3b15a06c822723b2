"""`python measure.py SECONDS COMMAND...`: runs a command, and ends stderr with what all its processes cost. For Linux.

Nothing waits for our engine, so `time` would miss it. This process adopts such orphans.
"""

import contextlib
import ctypes
import glob
import json
import os
import re
import resource
import signal
import sys
import threading
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
SAMPLE_SECONDS = 0.02


def read(file):
    try:
        return Path(file).read_text()
    except OSError:  # The process has ended.
        return ""


def descendants(pid):
    for file in glob.glob(f"/proc/{pid}/task/*/children"):
        for child in map(int, read(file).split()):
            yield child
            yield from descendants(child)


def watch():
    """Adds up the peaks of the processes that are alive together, and ends them when the time is up."""
    pids = set()
    while True:
        # A new process shows its parent's memory until it has started its own program.
        known, pids = pids, set(descendants(os.getpid()))
        peaks = re.findall(r"VmHWM:\s*(\d+)", "".join(read(f"/proc/{pid}/status") for pid in pids & known))
        cost["peakMiB"] = max(cost["peakMiB"], sum(map(int, peaks)) / 1024)
        if time.monotonic() - began > float(limit):
            cost["wasStopped"] = True
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        time.sleep(SAMPLE_SECONDS)


limit, *command = sys.argv[1:]
if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
    sys.exit("This process cannot adopt orphans.")
cost = {"peakMiB": 0, "wasStopped": False}
began = time.monotonic()
first = os.posix_spawn(command[0], command, os.environ)
threading.Thread(target=watch, daemon=True).start()
_, status = os.waitpid(first, 0)
with contextlib.suppress(ChildProcessError):
    while True:
        os.wait()
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
cost.update(wallMs=(time.monotonic() - began) * 1000, cpuMs=(usage.ru_utime + usage.ru_stime) * 1000)
print(f"\n{json.dumps(cost)}", file=sys.stderr)
sys.exit(0 if cost["wasStopped"] else os.waitstatus_to_exitcode(status))
