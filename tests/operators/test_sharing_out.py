import numpy as np
import pytest

from foothill.operators import sharing_out

LENGTH = 3 << 19


@pytest.mark.parametrize(
    "views",
    [
        lambda x: (x[:LENGTH], x[LENGTH:], x[:LENGTH]),
        lambda x: (x[:LENGTH], np.float32(2), x[5 : LENGTH + 5]),
        lambda x: (x[:3].reshape(3, 1).copy(), x[: LENGTH // 3], x[LENGTH:].reshape(1, 3, -1)),
    ],
    ids=["in place", "shifted", "broadcast"],
)
def test_shares_give_what_one_call_does(views):
    ours, theirs = (np.arange(2 * LENGTH, dtype="f4") for _ in range(2))
    *arguments, out = views(ours)
    sharing_out.apply(np.add, tuple(arguments), out)
    np.add(*views(theirs))
    assert np.array_equal(ours, theirs)
