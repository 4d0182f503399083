import hashlib

from hypothesis import given
from hypothesis import strategies as st

from wardwatch.ledger.merkle import leaf_hash, path_to, root_from, root_of

trees = st.lists(st.binary(max_size=8), min_size=1, max_size=70, unique=True)


def as_rfc_6962_defines_it(items):
    if len(items) == 1:
        return hashlib.sha256(b"\0" + items[0]).digest()
    split = 1 << (len(items) - 1).bit_length() - 1
    return hashlib.sha256(
        b"\1" + as_rfc_6962_defines_it(items[:split]) + as_rfc_6962_defines_it(items[split:])
    ).digest()


@given(trees)
def test_the_root_is_that_of_rfc_6962(items):
    assert root_of(list(map(leaf_hash, items))) == as_rfc_6962_defines_it(items)


@given(trees, st.data())
def test_a_path_proves_its_own_leaf_in_its_own_place_and_nothing_else(items, data):
    leaves, count = list(map(leaf_hash, items)), len(items)
    place = data.draw(st.integers(0, count - 1))
    root, path = root_of(leaves), path_to(leaves, place)
    assert [at for at in range(-1, count + 1) if root_from(leaves[place], at, count, path) == root] == [place]
    assert [leaf for leaf in leaves if root_from(leaf, place, count, path) == root] == [leaves[place]]
    assert root_from(leaves[place], place, count, [*path, root]) is None
    assert not path or root_from(leaves[place], place, count, path[:-1]) is None
