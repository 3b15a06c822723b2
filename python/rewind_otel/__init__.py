"""The Python side of rewind-otel. It reports each boundary call, and does as it is told.

The launcher imports it before pytest does, which would warn of that but for this word: PYTEST_DONT_REWRITE
"""

from .boundaries import install
from .link import RewindError
from .server.sessions import session
from .tools import tool

__all__ = ["RewindError", "session", "tool"]

install()
