import torch
from moving import refusals, zeros
from oracle import Out, Ref, covers, wide

REDUCTIONS = {1: "sum", 2: "prod", 3: "amax", 4: "amin", 5: "mean"}


@covers("IndexCopy")
def test_index_copy(x):
    for a, dim, index, source in (x(2, 4), -1, [3, 0], x(2, 2)), (x(3, 2), 0, [], x(0, 2)), (x(), 0, [0], x()):
        index = torch.tensor(index, dtype=torch.int64)
        yield a, dim, index, source, Out(a.index_copy(dim, index, source))


@covers({"IndexAdd": (), "IndexAddV2": (1,)})
def test_index_add(x, mode):
    for a, dim, source in (x(3, 2), 0, x(5, 2)), (x(2, 3), 1, x(2, 5)):
        index, alpha = x.indices(3, 5), True if x.dtype == torch.bool else 2
        yield (
            a,
            dim,
            index,
            source,
            alpha,
            *mode,
            Out(wide(a).index_add(dim, index, wide(source), alpha=alpha), x.dtype),
        )


@covers({"IndexFill": torch.tensor, "IndexFillTensor": tuple})
def test_index_fill(x, kind):
    for a, dim, index in (x(2, 4), 1, [-1, 1]), (x(), 0, [0]):
        yield a, dim, kind(index), 9.0, Out(a.index_fill(dim, torch.tensor(index), 9))


def scatterings(x):
    yield x(3, 4), 0, x.indices(3, 4, 2), x(5, 3)
    yield x(2, 3), -1, x.indices(3, 2, 4), x(2, 4)
    yield x(), 0, x.indices(1), x()
    yield x(2), 0, x.indices(2, 0), x(1)


@covers("Scatter")
def test_scatter(x):
    for a, dim, index, src in scatterings(x):
        yield a, dim, index, src, 0, Out(a.scatter(dim, index, src))
        for code in 1, 2:
            yield (
                a,
                dim,
                index,
                src,
                code,
                Out(wide(a).scatter_reduce(dim, index, wide(src), REDUCTIONS[code]), x.dtype),
            )


@covers("ScatterAdd")
def test_scatter_add(x):
    for a, dim, index, src in scatterings(x):
        yield a, dim, index, src, Out(wide(a).scatter_add(dim, index, wide(src)), x.dtype)
    yield (a := x(3)), 0, zeros(0, dtype=torch.uint8), x(0), Out(a)


@covers("ScatterValue")
def test_scatter_value(x):
    a, index = x(3, 4), x.indices(3, 2, 3)
    for code, how in enumerate(({}, {"reduce": "add"}, {"reduce": "multiply"})):
        yield a, 0, index, 2, code, Out(wide(a).scatter(0, index, 2, **how), x.dtype)


@covers("ScatterReduce", dtypes=[torch.float32, torch.bfloat16, torch.int32])
def test_scatter_reduce(x):
    a, index, src = x(4, 3), x.indices(4, 4, 2), x(4, 2)
    for code, name in REDUCTIONS.items():
        for include_self in True, False:
            expected = wide(a).scatter_reduce(0, index, wide(src), name, include_self=include_self)
            yield a, 0, index, src, code, include_self, Out(expected, x.dtype)


@covers("InplacePut")
def test_put(x):
    a, source = x(2, 3), x(4)
    for index, accumulate in (torch.tensor([[5, -2], [0, 1]]), False), (torch.tensor([1, 1, -1, 5]), True):
        yield Ref(a, wide(a).put(index, wide(source), accumulate)), index, source, accumulate


@covers("EmbeddingDenseBackward")
def test_embedding_gradient(x):
    gradient, indices = x(2, 4, 3), x.indices(4, 2, 4)
    for how in (5, -1, False), (5, 2, True):
        yield (
            gradient,
            indices,
            *how,
            Out(torch.ops.aten.embedding_dense_backward(wide(gradient), indices, *how), x.dtype),
        )


@covers("CoalesceSparse")
def test_coalesce_sparse(x):
    indices, values = x.indices(2, 6, 2), x(6, 3)
    merged = torch.sparse_coo_tensor(indices.T, wide(values), check_invariants=True).coalesce()
    unique, places = indices.unique(dim=0, return_inverse=True)
    new_indices = Ref(torch.zeros_like(unique), merged.indices().T)
    new_values = Ref(zeros(len(unique), 3, dtype=x.dtype), merged.values())
    yield torch.tensor([len(unique)]), places, indices, values, new_indices, new_values


test_refusals = refusals(
    ("InplaceIndexCopy", (zeros(3, 2), 0, torch.tensor([0]), zeros(2, 2)), "`source` has the shape [2, 2]"),
    ("InplaceIndexFillTensor", (zeros(3), 0, (0, 3), 1.0), "`index` holds 3"),
    ("ScatterAdd", (zeros(3), 0, torch.tensor([0, 1]), zeros(1), zeros(3)), "does not fit into `src`"),
    ("ScatterAdd", (zeros(3), 0, zeros(1), zeros(1), zeros(3)), "`index` is ACL_FLOAT"),
    ("InplaceScatterReduce", (zeros(3), 0, torch.tensor([0]), zeros(1), 6, True), "`reduce` is 6"),
    ("EmbeddingDenseBackward", (zeros(3, 2), torch.tensor([0]), 4, 0, False, zeros(4, 2)), "a row for each"),
)
