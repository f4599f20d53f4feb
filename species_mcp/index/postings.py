"""A map from a key to species ids that stays small when nearly every key has just one."""

from collections.abc import Iterable
from typing import Generic, TypeVar

K = TypeVar("K")


def without(items: tuple[K, ...], item: K) -> tuple[K, ...]:
    """Returns the tuple without the item's first occurrence."""
    place = items.index(item)
    return items[:place] + items[place + 1 :]


class Postings(Generic[K]):
    def __init__(self, ids: dict[K, int | tuple[int, ...]] | None = None) -> None:
        self._ids = ids or {}

    def __copy__(self) -> "Postings[K]":
        return Postings(self._ids.copy())

    def __contains__(self, key: K) -> bool:
        return key in self._ids

    def get(self, key: K) -> tuple[int, ...]:
        found = self._ids.get(key, ())
        return (found,) if isinstance(found, int) else found

    def add(self, keys: Iterable[K], group_id: int) -> None:
        """Files a species under each of the keys, which must not repeat."""
        ids = self._ids
        for key in keys:
            ids[key] = (*self.get(key), group_id) if key in ids else group_id

    def remove(self, keys: Iterable[K], group_id: int) -> None:
        for key in keys:
            if others := without(self.get(key), group_id):
                self._ids[key] = others
            else:
                del self._ids[key]
