"""Python imports this as it starts, since the launcher has put this folder in PYTHONPATH. Any Python must parse it."""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def leave_path():
    # type: () -> None
    sys.path[:] = [entry for entry in sys.path if entry != HERE]
    rest = [entry for entry in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if entry != HERE]
    if any(rest):
        os.environ["PYTHONPATH"] = os.pathsep.join(rest)


def join_run():
    # type: () -> None
    try:
        if sys.version_info < (3, 10):  # noqa: UP036
            raise RuntimeError("it needs Python 3.10 or later")
        # The copy that came with the launcher, and not one that pip installed.
        sys.path.insert(0, os.path.dirname(HERE))
        try:
            from rewind_otel import process
        finally:
            del sys.path[0]
        process.attach()
    except Exception as error:
        # Python would print the error and start the agent, live.
        sys.stderr.write("rewind-otel: this Python process cannot be recorded or replayed: " + str(error) + "\n")
        if os.environ.get("REWIND_MODE") != "record":
            os._exit(3)


leave_path()
# A process under a tool or a command is served whole, and an empty channel marks one that was kept out.
if os.environ.get("REWIND_CHANNEL") and "t" not in os.environ.get("REWIND_LINEAGE", ""):
    join_run()

# The one that this file hides, if there is one.
ours = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = ours
