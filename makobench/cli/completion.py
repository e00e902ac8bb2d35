"""Values for the shell to complete."""

from typing import get_args


def suite_names() -> list[str]:
    from makobench.tasks.suite import shipped_names

    return shipped_names()


def size_classes() -> list[str]:
    from makobench.board.row import SIZE_CLASSES

    return list(SIZE_CLASSES)


def statuses() -> list[str]:
    from makobench.board.shapes import Status

    return list(get_args(Status))
