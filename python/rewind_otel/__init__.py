"""The Python side of rewind-otel. It reports each boundary call, and does as it is told."""

from .boundaries import install
from .link import RewindError
from .tools import tool

__all__ = ["RewindError", "tool"]

install()
