import torch
from moving import moved, refusals, zeros
from oracle import Ref, covers


@covers({"Tril": torch.tril, "Triu": torch.triu})
def test_triangles(x, function):
    for diagonal in 0, 2, -1, 2**40:
        yield (a := x(2, 3, 4)), diagonal, moved(function, a, diagonal)


@covers({"Diag": torch.diag, "DiagFlat": torch.diagflat})
def test_diagonals(x, function):
    for a, diagonal in (x(3), 0), (x(2), -2), (x(2, 4), 1), (x(3, 2), -2), (x(0), 1):
        yield a, diagonal, moved(function, a, diagonal)


@covers("InplaceFillDiagonal")
def test_fill_diagonal(x):
    for a, wrap in (x(7, 2), True), (x(7, 2), False), (x(2, 4), True), (x(2, 2, 2), False):
        yield Ref(a, a.clone().fill_diagonal_(9, wrap)), 9, wrap


test_refusals = refusals(
    ("Tril", (zeros(3), 0, zeros(3)), "at least 2"),
    ("Diag", (zeros(2, 2), 3, zeros(0)), "`diagonal` is 3"),
    ("InplaceFillDiagonal", (zeros(2, 2, 3), 1, False), "equally long"),
    ("InplaceFillDiagonal", (zeros(2, 2, dtype=torch.int8), 128, False), "ACL_INT8 cannot hold"),
    ("InplaceFillDiagonal", (zeros(2, 2, dtype=torch.float16), 1e5, False), "ACL_FLOAT16 cannot hold"),
)
