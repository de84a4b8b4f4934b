"""A Shampoo-style preconditioned step in PyTorch, captured in a CUDA graph.

A root built on `torch.linalg.eigh` waits for the GPU, and cannot be captured. Without a GPU,
the same step runs as it is.
"""

from collections.abc import Callable

import torch

import ladnn.torch


def inverse_fourth_root(statistics: torch.Tensor) -> torch.Tensor:
    """The statistics start out singular. Scaled to trace 1, every block can have the same floor."""
    trace = statistics.diagonal(0, -2, -1).sum(-1)[..., None, None] + 1e-20
    root, _ = ladnn.torch.powmh_ex(statistics / trace, -0.25, floor=1e-6)
    return root * trace**-0.25


class Shampoo:
    """Preconditions each block of `weights` (blocks, m, n) from both sides."""

    def __init__(self, weights: torch.Tensor, rate: float, decay: float = 0.9) -> None:
        blocks, m, n = weights.shape
        self.weights, self.rate, self.decay = weights, rate, decay
        self.left, self.right = weights.new_zeros(blocks, m, m), weights.new_zeros(blocks, n, n)

    def step(self, gradient: torch.Tensor) -> None:
        self.left.baddbmm_(gradient, gradient.mT, beta=self.decay)
        self.right.baddbmm_(gradient.mT, gradient, beta=self.decay)
        direction = inverse_fourth_root(self.left) @ gradient @ inverse_fourth_root(self.right)
        self.weights.sub_(direction, alpha=self.rate)


def captured(step: Callable[[], None]) -> Callable[[], None]:
    """Runs `step` once, which PyTorch's own products need, and then records it."""
    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def main() -> None:
    device = "cuda" if torch.cuda.is_available() and ladnn.cuda_is_available() else "cpu"
    torch.manual_seed(0)
    # Independent least-squares problems, whose inputs differ in scale by a factor of 30.
    blocks, m, n = 16, 16, 48
    inputs = (
        torch.randn(blocks, n, 256, device=device)
        * torch.logspace(0, -1.5, n, device=device)[:, None]
    )
    targets = torch.randn(blocks, m, n, device=device) @ inputs
    optimizer = Shampoo(torch.zeros(blocks, m, n, device=device), rate=0.3)

    def residual() -> torch.Tensor:
        return optimizer.weights @ inputs - targets

    def step() -> None:
        optimizer.step(residual() @ inputs.mT)

    first = residual().square().mean().item()
    run = captured(step) if device == "cuda" else step
    for _ in range(100):
        run()
    last = residual().square().mean().item()
    how = "replays of a CUDA graph" if device == "cuda" else "steps on the CPU"
    print(f"mean square error: {first:.3g} at the start, {last:.3g} after 100 {how}")
    assert last < first / 100


if __name__ == "__main__":
    main()
