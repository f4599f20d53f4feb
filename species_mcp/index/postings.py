"""A map from a key to species ids that stays small when nearly every key has just one."""

from collections.abc import Iterable
from typing import Generic, TypeVar

K = TypeVar("K")


class Postings(Generic[K]):
    def __init__(self) -> None:
        self._ids: dict[K, int | list[int]] = {}

    def __contains__(self, key: K) -> bool:
        return key in self._ids

    def get(self, key: K) -> list[int]:
        found = self._ids.get(key)
        return [] if found is None else [found] if isinstance(found, int) else found

    def add(self, keys: Iterable[K], group_id: int) -> None:
        """`keys` must not repeat."""
        ids = self._ids
        for key in keys:
            found = ids.get(key)
            if found is None:
                ids[key] = group_id
            elif isinstance(found, int):
                ids[key] = [found, group_id]
            else:
                found.append(group_id)

    def remove(self, keys: Iterable[K], group_id: int) -> None:
        for key in keys:
            found = self._ids[key]
            if isinstance(found, int) or len(found) == 1:
                del self._ids[key]
            else:
                found.remove(group_id)
