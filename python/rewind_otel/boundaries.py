"""The boundaries that every kind of run has. Outside a run they pass each call on."""

from . import clients, entropy, frameworks, guard, processes, scope
from .patching import rebind


def install() -> None:
    for boundary in (scope, entropy, clients, processes, guard, frameworks):
        boundary.install()
    rebind()
