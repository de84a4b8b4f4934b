"""PyTorch's compiler, transforms and modes."""

import io

import numpy as np
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

import ladnn
import ladnn.torch
from calls import CALLS, NAMES, assert_close, dominant, gaussian

every_call = pytest.mark.parametrize("call", CALLS, ids=NAMES)


@pytest.fixture(autouse=True)
def _forget_graphs():
    torch.compiler.reset()


def leaves(arrays, device):
    return tuple(torch.tensor(x, device=device, requires_grad=True) for x in arrays)


def with_gradients(function, inputs):
    outputs = function(inputs)
    cotangents = [torch.tensor(gaussian(x.shape)).to(x) for x in outputs]
    return *outputs, *torch.autograd.grad(outputs, inputs, cotangents)


def loss(a):
    w, v = ladnn.torch.eigh(a)
    return (v[..., -1] ** 3).sum() + ladnn.torch.det(a).sum() + ladnn.torch.solve(a, v * w[0]).sum()


class LastOperator(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "ladnn":
            self.call = operator, args
        return operator(*args, **(kwargs or {}))


# Gradients of NaN, as from the arbitrary columns of a full SVD, never compare equal in `opcheck`.
@pytest.mark.parametrize(
    "call", [it for it in CALLS if it.name != "svd-2x5x3"], ids=lambda it: it.name
)
def test_opcheck(device, call):
    with LastOperator() as mode:
        call(leaves(call.inputs("float64"), device))
    operator, args = mode.call
    args = [
        x.detach().requires_grad_(x.is_floating_point()) if torch.is_tensor(x) else x for x in args
    ]
    torch.library.opcheck(operator, args)


@every_call
def test_one_graph_serves_all_sizes(device, call):
    compiled = torch.compile(lambda x: call(x), backend="aot_eager", fullgraph=True, dynamic=True)
    for scale in 1, 2, 12:
        inputs = leaves(call.inputs("complex128", scale), device)
        with torch.compiler.set_stance("default" if scale == 1 else "fail_on_recompile"):
            results = with_gradients(compiled, inputs)
        torch.testing.assert_close(results, with_gradients(call, inputs))


def test_a_compiled_function_follows_its_options():
    def function(a, exponent, last):
        return ladnn.torch.eigvalsh(ladnn.torch.powmh(a, exponent), subset_by_index=(0, last))

    compiled = torch.compile(function, backend="aot_eager", fullgraph=True, dynamic=True)
    a = torch.diag(torch.tensor([1.0, 4, 9, 16]))
    assert compiled(a, 0.5, 2).tolist() == [1, 2, 3]
    assert compiled(a, 2.0, 3).tolist() == pytest.approx([1, 16, 81, 256])


def test_inductor(device):
    def function(x):
        u, s, vh = ladnn.torch.svd(x[0].mT * 2, full_matrices=False)
        return ladnn.torch.solve(vh, u.mT), s

    counter = CompileCounterWithBackend("inductor")
    compiled = torch.compile(function, backend=counter, fullgraph=True, dynamic=True)
    for shape in (4, 3, 5), (2, 7, 9):
        inputs = leaves([gaussian(shape)], device)
        torch.testing.assert_close(
            with_gradients(compiled, inputs), with_gradients(function, inputs)
        )
    assert counter.frame_count == 1


@pytest.mark.parametrize(
    "transform",
    [
        torch.func.grad,
        torch.func.jacfwd,
        torch.func.hessian,
        lambda f: torch.vmap(torch.func.grad(f)),
    ],
    ids=["grad", "jacfwd", "hessian", "vmap-grad"],
)
def test_transforms_compile(transform):
    def function(a):
        return (ladnn.torch.inv(a) ** 2).sum() + ladnn.torch.slogdet(a).logabsdet.sum()

    def reference(a):
        return (torch.linalg.inv(a) ** 2).sum() + torch.linalg.lu_factor(a).LU.diagonal(
            0, -2, -1
        ).abs().log().sum()

    a = torch.tensor(gaussian((2, 3, 3)))
    compiled = torch.compile(transform(function), backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(a), transform(reference)(a))


def test_a_failed_matrix_is_nan_when_compiled():
    a = torch.tensor(np.array([np.eye(2), np.ones((2, 2))]))
    factor = torch.compile(ladnn.torch.cholesky, backend="aot_eager", fullgraph=True)(a)
    assert factor[0].equal(a[0])
    assert factor[1].isnan().all()


def test_a_batch_whose_size_depends_on_the_data_compiles():
    def function(x):
        chosen = x[0][x[0][:, 0, 0] > 0]
        return (
            ladnn.torch.solve(chosen, chosen.mT),
            ladnn.torch.solve(chosen, [1, 2, 3]),
            ladnn.torch.eigvalsh(chosen),
        )

    inputs = leaves([gaussian((9, 3, 3))], "cpu")
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
        torch.testing.assert_close(
            with_gradients(compiled, inputs), with_gradients(function, inputs)
        )


def test_export_keeps_sizes_symbolic():
    class Model(torch.nn.Module):
        def forward(self, a):
            return ladnn.torch.svdvals(a)

    sizes = [dict.fromkeys(range(3), torch.export.Dim.DYNAMIC)]
    file = io.BytesIO()
    torch.export.save(
        torch.export.export(Model(), (torch.ones(2, 3, 4),), dynamic_shapes=sizes), file
    )
    a = torch.tensor(gaussian((5, 7, 2), "float32"))
    torch.testing.assert_close(torch.export.load(file).module()(a), torch.linalg.svdvals(a))


@every_call
def test_meta_tensors_get_shapes_and_types(call):
    inputs = call.inputs("complex64")
    outputs = call([torch.tensor(x).to("meta") for x in inputs])
    expected = [torch.tensor(x) for x in call(inputs)]
    assert [(x.shape, x.dtype) for x in outputs] == [(x.shape, x.dtype) for x in expected]


def test_autocast_leaves_derivatives_exact(device):
    (a,) = leaves([dominant((3, 3), "float32")], device)

    def derivatives():
        inverse, tangent = torch.func.jvp(ladnn.torch.inv, (a,), (a.mT,))
        return tangent, *torch.autograd.grad(inverse, a, a)

    with torch.autocast(device):
        actual = derivatives()
    torch.testing.assert_close(actual, derivatives(), rtol=0, atol=0)


def test_checkpoint_and_inference_mode(device):
    (a,) = leaves([gaussian((3, 3))], device)
    gradient = torch.autograd.grad(checkpoint(loss, a, use_reentrant=False), a)
    torch.testing.assert_close(gradient, torch.autograd.grad(loss(a), a))
    with torch.inference_mode():
        assert not loss(torch.nn.Parameter(a)).requires_grad


def test_tensors_without_memory():
    """A vectorised Jacobian's cotangents have none, and nor do forward mode's lazy zeros."""
    a = torch.tensor(dominant((3, 3)))
    actual, expected = (
        torch.autograd.functional.jacobian(lambda x, it=it: it.solve(x, a.mT), a, vectorize=True)
        for it in (ladnn, torch.linalg)
    )
    torch.testing.assert_close(actual, expected)
    assert ladnn.det(torch._efficientzerotensor(2, 2)) == 0


def test_changing_a_saved_result_raises():
    inverse = ladnn.inv(*leaves([gaussian((3, 3))], "cpu"))
    with pytest.raises(RuntimeError, match="inplace"):
        inverse.mul_(2).sum().backward()


def test_a_parameter_raises_for_a_failed_matrix(device):
    with pytest.raises(ladnn.LinAlgError, match="positive definite"):
        ladnn.cholesky(torch.nn.Parameter(torch.ones(2, 2, device=device)))


def test_lists_and_numpy_arrays_become_tensors():
    x = ladnn.torch.solve([[2, 0], [0, 4]], np.ones(2))
    assert isinstance(x, torch.Tensor)
    assert_close([x], [[0.5, 0.25]], 0)


def test_other_layouts_are_refused():
    with pytest.raises(RuntimeError, match=r"(?i)sparse|storage"):
        ladnn.det(torch.eye(3).to_sparse())
