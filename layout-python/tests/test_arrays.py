"""NumPy arrays to and from a user's own module."""

import gc

import numpy as np
import pytest
import test_extension

import layout_runtime

HIT = np.dtype([("is_valid", "?"), ("energy", "f8")], align=True)


def create_dirty_hits(shape):
    hits = np.full((*shape, HIT.itemsize), 0xBE, "u1").view(HIT)[..., 0]
    hits["is_valid"], hits["energy"] = True, 0.5
    return hits


def get_padding(hits):
    return hits[..., None].view("u1")[..., 1:8]


def test_a_buffer_becomes_an_array_with_no_copy():
    array, address = test_extension.create_array(10)
    assert array.ctypes.data == address
    masses = array["mass"]
    del array
    gc.collect()
    assert masses["0"].tolist() == list(range(10))
    assert test_extension.create_array(0)[0].shape == (0,)


def test_an_array_comes_back_checked():
    array, _ = test_extension.create_array(10)
    images = test_extension.create_images(10)
    assert test_extension.decode_array(array) == images
    assert test_extension.decode_array(array[::-1])[-array.itemsize :] == images[: array.itemsize]
    array["id"][4] = 0
    with pytest.raises(ValueError, match="record 4 of Everything, field `id`"):
        test_extension.decode_array(array)
    bare = array.view(np.lib.format.drop_metadata(array.dtype))
    with pytest.raises(ValueError, match="allow_guesses"):
        test_extension.decode_array(bare)


def test_fields_are_converted_by_name():
    foreign = np.array([(1.5, 1), (2.0, 0)], [("energy", ">f4"), ("is_valid", "i8")])
    for array in foreign, foreign[["is_valid", "energy"]]:
        hits = test_extension.copy_hits(array)
        assert hits.dtype == HIT and hits.dtype.metadata is None
        assert hits.tolist() == [(True, 1.5), (False, 2.0)]
    with pytest.raises(ValueError, match="is_valid"):
        test_extension.copy_hits(foreign[["energy"]])
    with pytest.raises(ValueError, match="[Oo]bject"):
        test_extension.copy_hits(np.array([{}]))


def test_trailing_dimensions_belong_to_the_record():
    vectors = np.arange(6.0).reshape(3, 2).T
    assert test_extension.copy_vectors(vectors).tolist() == vectors.tolist()


def test_padding_is_zeroed_in_place():
    hits = create_dirty_hits((3000, 2))
    layout_runtime.zero_padding(hits[::2].T)
    assert not get_padding(hits[::2]).any() and get_padding(hits[1::2]).all()
    layout_runtime.zero_padding(hits)
    assert not get_padding(hits).any()
    assert hits["is_valid"].all() and (hits["energy"] == 0.5).all()


def test_zeroing_never_destroys_data():
    hits = np.ones(3, HIT)
    with pytest.raises(ValueError, match="view of other records"):
        layout_runtime.zero_padding(hits[["is_valid"]])
    hits.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        layout_runtime.zero_padding(hits)
    assert (hits["energy"] == 1).all()
