"""DTensors, over gloo processes on the loopback interface. Each process runs this file."""

import os
import subprocess
import sys

import pytest
import torch
import torch.distributed as dist
from torch.distributed.tensor import Replicate, Shard, distribute_tensor, init_device_mesh
from torch.distributed.tensor.debug import CommDebugMode

import ladnn.torch
from calls import CALLS, dominant, gaussian

RANKS = 2


def test_each_rank_computes_its_part(tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    ranks = [
        subprocess.Popen([sys.executable, __file__, str(rank), tmp_path / "store"], env=environment)
        for rank in range(RANKS)
    ]
    try:
        assert [it.wait(300) for it in ranks] == [0] * RANKS
    finally:
        for it in ranks:
            it.kill()


def with_gradients(function, inputs):
    inputs = [x.requires_grad_() for x in inputs]
    outputs = function(inputs)
    return *outputs, *torch.autograd.grad(outputs, inputs, [x.detach() for x in outputs])


def check(mesh, function, arrays, placements):
    """Compares with plain tensors. Returns the names of the collectives, and the results."""
    parts = [
        distribute_tensor(torch.tensor(x), mesh, [it])
        for x, it in zip(arrays, placements, strict=True)
    ]
    with CommDebugMode() as communication:
        results = with_gradients(function, parts)
    expected = with_gradients(function, map(torch.tensor, arrays))
    torch.testing.assert_close([x.full_tensor() for x in results], expected)
    return {it.__name__ for it in communication.get_comm_counts()}, results


def check_every_function(mesh):
    for call in CALLS:
        arrays = call.inputs("float64", 2)
        placements = [Shard(0) if it[0] == 2 and len(it) > 1 else Replicate() for it in call.shapes]
        collectives, results = check(mesh, call, arrays, placements)
        # The gradient of an operand that all ranks share is a sum.
        assert collectives <= ({"all_reduce"} if len(set(placements)) > 1 else set()), call.name
        assert results[0].placements == (Shard(0) if Shard(0) in placements else Replicate(),), (
            call.name
        )


def inverse(x):
    return ladnn.inv_ex(*x)[:1]


def check_other_placements(mesh):
    uneven, inner = ((5, 3, 3), 0), ((3, 4, 3, 3), 1)
    for shape, axis in uneven, inner:
        assert check(mesh, inverse, [gaussian(shape)], [Shard(axis)])[0] == set(), shape
    check(mesh, inverse, [gaussian((1, 3, 3))], [Shard(0)])
    split_matrix, _ = check(mesh, inverse, [gaussian((2, 4, 4))], [Shard(1)])
    assert split_matrix == {"all_gather_into_tensor"}


def check_failure(mesh):
    a = dominant((4, 2, 2))
    a[3] = 0
    with pytest.raises(ladnn.LinAlgError, match=r"\(3,\)"):
        ladnn.inv(distribute_tensor(torch.tensor(a), mesh, [Shard(0)]))


def check_compiled(mesh):
    compiled = torch.compile(inverse, backend="aot_eager", fullgraph=True)
    a = gaussian((4, 3, 3))
    result, _ = with_gradients(compiled, [distribute_tensor(torch.tensor(a), mesh, [Shard(0)])])
    assert result.placements == (Shard(0),)
    torch.testing.assert_close(result.full_tensor(), torch.tensor(a).inverse())


if __name__ == "__main__":
    dist.init_process_group(
        "gloo", f"file://{sys.argv[2]}", world_size=RANKS, rank=int(sys.argv[1])
    )
    for step in check_every_function, check_other_placements, check_failure, check_compiled:
        step(init_device_mesh("cpu", (RANKS,)))
    dist.destroy_process_group()
