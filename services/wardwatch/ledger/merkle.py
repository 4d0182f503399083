"""Merkle trees and inclusion proofs, with the hashing and tree shape of RFC 6962 (Certificate Transparency)."""

import hashlib
from collections.abc import Sequence


def leaf_hash(data: bytes) -> bytes:
    return hashlib.sha256(b"\0" + data).digest()


def _parent(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\1" + left + right).digest()


def _level_above(level: Sequence[bytes]) -> list[bytes]:
    pairs = [_parent(level[index], level[index + 1]) for index in range(0, len(level) - 1, 2)]
    return [*pairs, level[-1]] if len(level) % 2 else pairs


def root_of(leaves: Sequence[bytes]) -> bytes:
    while len(leaves) > 1:
        leaves = _level_above(leaves)
    return leaves[0]


def path_to(leaves: Sequence[bytes], position: int) -> list[bytes]:
    """The siblings of a leaf and of its ancestors, lowest first."""
    path = []
    while len(leaves) > 1:
        if position ^ 1 < len(leaves):
            path.append(leaves[position ^ 1])
        leaves, position = _level_above(leaves), position // 2
    return path


def root_from(leaf: bytes, position: int, count: int, path: Sequence[bytes]) -> bytes | None:
    """The root that a path leads to, or None if no such path exists in a tree of `count` leaves."""
    if not 0 <= position < count:
        return None
    node, siblings = leaf, list(reversed(path))
    while count > 1:
        if position ^ 1 < count:
            if not siblings:
                return None
            node = _parent(siblings.pop(), node) if position % 2 else _parent(node, siblings.pop())
        position, count = position // 2, (count + 1) // 2
    return None if siblings else node
