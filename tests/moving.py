"""Shared by the tests of the operators that move elements."""

import pytest
import torch
from oracle import Out, refusal


def exact(values):
    """In a type that holds every sample, and for which PyTorch has every function."""
    return values.to(torch.complex128 if values.is_complex() else torch.float64)


def moved(function, values, *arguments):
    """The output that a function of PyTorch's makes of `values`, in their type."""
    return Out(function(exact(values), *arguments), values.dtype)


def zeros(*shape, dtype=torch.float32):
    return torch.zeros(shape, dtype=dtype)


def refusals(*cases):
    """A test of the first phase. A case is an operator, its arguments, and words of the message."""

    @pytest.mark.parametrize(("name", "arguments", "words"), cases, ids=[f"{each[0]}: {each[2]}" for each in cases])
    def test(acl, name, arguments, words):
        assert words in refusal(acl, name, *arguments)

    return test
