"""A sequence that reads each item on access, without caching."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class LazySequence(Sequence[Item]):
    """The values of `read(key, *arguments)` for each of `keys`. A slice is lazy too."""

    def __init__(self, keys: Sequence[Any], read: Callable[..., Item], *arguments: Any) -> None:
        self._keys = keys
        self._read = read
        self._arguments = arguments

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return LazySequence(self._keys[index], self._read, *self._arguments)
        return self._read(self._keys[index], *self._arguments)

    def __iter__(self) -> Iterator[Item]:
        return (self._read(key, *self._arguments) for key in self._keys)
