"""Streams, graphs and allocators, on a GPU."""

import re

import jax
import numpy as np
import pytest
import torch

import ladnn
import ladnn.jax
import ladnn.torch
import targets
from calls import CALLS, NAMES, as_tuple, assert_close, dominant, gaussian
from test_process import python

DELAY_CYCLES = 200_000_000
LARGE = [
    (name, n) for name in ("cholesky", "slogdet", "inv", "qr", "eigh", "svd") for n in (70, 300)
]


@pytest.fixture(autouse=True)
def _gpu():
    targets.need_cuda()


def on_gpu(arrays):
    return [torch.tensor(x, device="cuda") for x in arrays]


def replayed(function, inputs):
    """Captures on other values than it replays on."""
    static = [x * 2 for x in inputs]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = function(static)
    for target, source in zip(static, inputs, strict=True):
        target.copy_(source)
    graph.replay()
    torch.cuda.synchronize()
    return outputs


@pytest.mark.parametrize("call", CALLS, ids=NAMES)
def test_a_graph_holds_a_call_and_its_gradient(call):
    def with_gradients(inputs):
        inputs = [x.detach().requires_grad_() for x in inputs]
        outputs = call(inputs)
        gradients = torch.autograd.grad(outputs, inputs, [x.detach() for x in outputs])
        return [x.detach() for x in (*outputs, *gradients)]

    inputs = on_gpu(call.inputs("float64"))
    expected = with_gradients(inputs)
    torch.testing.assert_close(replayed(with_gradients, inputs), expected)


@pytest.mark.parametrize(("name", "n"), LARGE)
def test_a_graph_holds_larger_matrices(name, n):
    def function(inputs):
        return as_tuple(getattr(ladnn, name)(*inputs))

    inputs = on_gpu([dominant((3, n, n))])
    torch.testing.assert_close(replayed(function, inputs), function(inputs), rtol=0, atol=0)


def test_the_first_call_of_a_process_can_be_captured():
    python("""
import ladnn.torch, torch
a, graph = torch.eye(1500, device="cuda") * 4, torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    results = ladnn.cholesky(a), ladnn.inv(a), ladnn.qr(a).R
graph.replay()
assert [x.trace().abs().item() for x in results] == [3000, 375, 6000]
""")


def test_compiled_graphs():
    compiled = torch.compile(ladnn.torch.eigh, backend="cudagraphs", fullgraph=True)
    for seed in range(4):
        (a,) = on_gpu([gaussian((5, 8, 8), seed=seed)])
        torch.testing.assert_close(compiled(a), ladnn.eigh(a))


@pytest.mark.parametrize("n", [4, 100])
def test_twin_queues_on_pytorchs_stream_and_does_not_wait(n):
    (a,) = on_gpu([dominant((3, n, n))])
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        late, expected = torch.zeros_like(a), ladnn.inv(a).cpu()
        torch.cuda._sleep(DELAY_CYCLES)
        result, _ = ladnn.inv_ex(late.copy_(a))
        assert not torch.cuda.current_stream().query()
        assert result.cpu().equal(expected)


def test_cupy_captures_on_its_stream():
    import cupy

    a = cupy.zeros((3, 4, 4))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        result = ladnn.inv(a)
        graph = stream.end_capture()
        a.set(dominant(a.shape))
        graph.launch()
        assert_close([result.get()], [np.linalg.inv(dominant(a.shape))], 1e-14)


def test_workspace_comes_from_pytorch_and_returns_to_it():
    (a,) = on_gpu([dominant((8, 400, 400))])
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    ladnn.eigvalsh(a)
    assert torch.cuda.max_memory_allocated() > before + a.nbytes / 8
    assert torch.cuda.memory_allocated() == before


def test_mixed_devices_and_libraries_are_refused():
    import cupy

    a = torch.eye(2, device="cuda")
    with pytest.raises(ValueError, match="one device"):
        ladnn.solve(a, a.cpu())
    with pytest.raises(TypeError, match="one library"):
        ladnn.solve(a, cupy.eye(2))


@pytest.mark.parametrize(("name", "n"), [("svd", 8), *LARGE[::2]])
def test_xla_records_a_command_buffer(name, n, tmp_path):
    def function(a):
        return as_tuple(getattr(ladnn, name)(a * 2))

    options = {"xla_gpu_graph_min_graph_size": 1, "xla_dump_to": str(tmp_path)}
    compiled = jax.jit(function, compiler_options=options)
    for scale in 1, 2, 3:
        a = dominant((3, n, n)) * scale
        assert_close(compiled(a), function(a), 1e-9)
    thunks = "".join(it.read_text() for it in tmp_path.glob("*thunk_sequence*.txt"))
    assert re.search(r"(?s)CommandBuffer.*CustomCall", thunks), thunks
