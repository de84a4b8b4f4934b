"""The sample inputs that PyTorch tests its own operators with, as installed with it."""

import functools

import pytest
import torch
from torch.utils._pytree import tree_map_only

import ladnn.torch
from calls import DTYPES, as_tuple

NAMES = [
    "cholesky_solve",
    "geqrf",
    "linalg.cholesky",
    "linalg.det",
    "linalg.eigh",
    "linalg.eigvalsh",
    "linalg.householder_product",
    "linalg.inv",
    "linalg.lu_factor",
    "linalg.lu_solve",
    "linalg.pinv",
    "linalg.qr",
    "linalg.slogdet",
    "linalg.solve",
    "linalg.solve_triangular",
    "linalg.svd",
    "linalg.svdvals",
    "ormqr",
]


def solve(a, b):
    """PyTorch also takes a batch of vectors for `b`. NumPy's rule, and so ours, does not."""
    if b.shape == a.shape[:-1]:
        return ladnn.torch.solve(a, b[..., None])[..., 0]
    return ladnn.torch.solve(a, b)


def ours(name):
    return solve if name == "linalg.solve" else getattr(ladnn.torch, name.removeprefix("linalg."))


@functools.cache
def info_of(name):
    from torch.testing._internal.common_methods_invocations import op_db

    return next(it for it in op_db if it.full_name == name)


def samples(name, device, dtype, **options):
    """Without those that ask for LU with no pivoting, which ladnn does not offer."""
    every = info_of(name).sample_inputs(device, dtype, **options)
    chosen = [it for it in every if it.kwargs.get("pivot", True)]
    assert chosen
    return chosen


def comparable(name, results):
    """What does not depend on the vectors' phases, or on the basis of a complement."""
    if name == "linalg.eigh":
        w, v = results
        return w, v * w[..., None, :] @ v.mH, v.mH @ v
    if name == "linalg.svd":
        u, s, vh = results
        k = s.shape[-1]
        return s, u[..., :k] * s[..., None, :] @ vh[..., :k, :], u.mH @ u, vh @ vh.mH
    return as_tuple(results)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", NAMES)
def test_results_are_pytorchs(device, name, dtype):
    dtype = getattr(torch, dtype)
    for sample in samples(name, device, dtype):
        args = sample.input, *sample.args
        # On the CPU, PyTorch follows LAPACK's conventions, as ladnn does everywhere.
        cpu_args, cpu_kwargs = tree_map_only(torch.Tensor, torch.Tensor.cpu, (args, sample.kwargs))
        expected = info_of(name).op(*cpu_args, **cpu_kwargs)
        actual = ours(name)(*args, **sample.kwargs)
        for got, wanted in zip(comparable(name, actual), comparable(name, expected), strict=True):
            scale = wanted.nan_to_num(0, 0, 0).abs().max().item() if wanted.numel() else 0
            tolerance = 300 * torch.finfo(dtype).eps * max(scale, 1)
            torch.testing.assert_close(got.cpu(), wanted, rtol=0, atol=tolerance)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128], ids=str)
@pytest.mark.parametrize("name", NAMES)
def test_gradcheck(device, name, dtype):
    for sample in samples(name, device, dtype, requires_grad=True):

        def function(*args, sample=sample):
            results = info_of(name).gradcheck_wrapper(ours(name), *args, **sample.kwargs)
            return sample.output_process_fn_grad(results)

        args = [
            x.detach().clone().requires_grad_(x.is_floating_point() or x.is_complex())
            if torch.is_tensor(x)
            else x
            for x in (sample.input, *sample.args)
        ]
        torch.autograd.gradcheck(function, args, fast_mode=True, check_forward_ad=True)
