"""Lets one piece of logic serve both blocking code and asyncio.

The logic is a generator that yields a `Step` wherever it has to wait. `run` drives the generator
with blocking calls, and `arun` drives it with `await`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Generator
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar, cast

T = TypeVar("T")


class Step(NamedTuple):
    """An operation that waits, given both as a blocking call and as an awaitable one."""

    run: Callable[[], Any]
    arun: Callable[[], Awaitable[Any]]


# Each `yield` returns the step's result, or raises what the step raised, including cancellation.
Steps: TypeAlias = Generator[Step, Any, T]


def run(steps: Steps[T]) -> T:
    try:
        step = next(steps)
        while True:
            try:
                result = step.run()
            except BaseException as error:
                step = steps.throw(error)
            else:
                step = steps.send(result)
    except StopIteration as end:
        return cast(T, end.value)


async def arun(steps: Steps[T]) -> T:
    try:
        step = next(steps)
        while True:
            try:
                result = await step.arun()
            except GeneratorExit:
                raise
            except BaseException as error:
                step = steps.throw(error)
            else:
                step = steps.send(result)
    except StopIteration as end:
        return cast(T, end.value)


class Closing(ABC):
    """Adds `with` and `async with` to a class that has both `close` and `aclose`."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    async def aclose(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()
