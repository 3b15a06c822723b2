"""The tools of agent frameworks are steps, with no edit to the agent."""


def install() -> None:
    pass
