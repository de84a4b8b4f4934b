"""Times ladnn through Python, beside each array library's own `linalg`. Times are microseconds.

small    one 4 x 4 matrix, through the functions that raise. It must be no slower than NumPy on the
         CPU, and than PyTorch on the GPU.
batched  the batched cells of bench/targets.csv, through the _ex functions. On the GPU, a call may
         take 15 us more than in C++, both in a run of calls ("wall") and on the host ("host").
composed the matrix functions, polar, least squares, the generalised eigh and subsets, in float32.
         Each must be 3 times as fast as the best composition in PyTorch or JAX.
backward a function and its gradient, in PyTorch and JAX. It has no target.

The exit status is 2 if a cell fell short.
"""

import argparse
import functools
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import torch

import compositions
import ladnn
import libraries
import timing
from cells import IN_NUMPY, Cell, backward_cells, batched_cells, small_cells
from libraries import Framework, Library

ALLOWED_OVERHEAD = 15
SLOW_RIVAL = 5000
"""A rival that takes this long on part of a batch is not run on more: some loop over it."""


def bound(library: Library, function: Any, cell: Cell, inputs: Sequence[torch.Tensor]) -> Any:
    compiled = library.compile(functools.partial(function, **cell.options))
    return functools.partial(compiled, *map(library.take, inputs))


def rival_time(library: Library, cell: Cell, inputs: Sequence[torch.Tensor]) -> tuple[float, bool]:
    """Its time, and whether that is scaled from a part of the batch."""
    function = getattr(library.linalg, cell.function)
    if cell.batch is None:
        return timing.per_call(bound(library, function, cell, inputs), library.wait), False
    part = min(cell.batch, max(4096 // cell.n, 4))
    while True:
        call = bound(library, function, cell, [x[:part] for x in inputs])
        taken = timing.per_call(call, library.wait)
        if part == cell.batch or taken > SLOW_RIVAL:
            return taken * cell.batch / part, part < cell.batch
        part = min(part * 32, cell.batch)


def has_rival(library: Library, cell: Cell) -> bool:
    return cell.function in IN_NUMPY and hasattr(library.linalg, cell.function)


def small(library: Library, cell: Cell, inputs: Sequence[torch.Tensor]) -> tuple[str, bool]:
    ours = timing.per_call(
        bound(library, getattr(ladnn, cell.function), cell, inputs), library.wait
    )
    if not has_rival(library, cell):
        return f"ladnn {ours:8.1f}", True
    rival, _ = rival_time(library, cell, inputs)
    judged = library.name == ("torch" if inputs[0].is_cuda else "numpy")
    return (
        f"ladnn {ours:8.1f}  rival {rival:8.1f}  {rival / ours:6.2f}x",
        ours <= rival or not judged,
    )


def twin_of(cell: Cell) -> Any:
    return getattr(ladnn, f"{cell.function}_ex")


def batched(
    library: Library, cell: Cell, inputs: Sequence[torch.Tensor], cpp: float, rivals: bool
) -> tuple[str, bool]:
    call = bound(library, twin_of(cell), cell, inputs)
    ours = timing.per_call(call, library.wait)
    line, over = f"ladnn {ours:9.1f}", 0.0
    if inputs[0].is_cuda:
        host = timing.over_exec(call, library.wait, ours)
        line = f"C++ {cpp:9.1f}  {line}  wall {ours - cpp:+7.1f}  host {host:6.1f}"
        over = max(ours - cpp, host)
    if rivals and has_rival(library, cell):
        rival, scaled = rival_time(library, cell, inputs)
        line += f"  rival {rival:11.1f}  {rival / ours:7.2f}x" + (" (scaled)" if scaled else "")
    return line, over <= ALLOWED_OVERHEAD


def backward(library: Framework, cell: Cell, inputs: Sequence[torch.Tensor]) -> tuple[str, bool]:
    ours, rival = (
        timing.per_call(bound(library, library.with_gradients(it), cell, inputs), library.wait)
        for it in (getattr(ladnn, cell.function), getattr(library.linalg, cell.function))
    )
    return f"ladnn {ours:9.1f}  rival {rival:9.1f}  {rival / ours:6.2f}x", True


def lines_of(arguments: argparse.Namespace, loaded: Sequence[Any]) -> Iterator[tuple[str, bool]]:
    for cell in arguments.cells:
        if arguments.suite == "composed":
            line, passed = compositions.compare(
                cell.function, cell.n, cell.batch, loaded, arguments.device
            )
            yield f"{cell!s:28} {line}", passed
            continue
        inputs = cell.inputs(arguments.device, getattr(torch, arguments.dtype))
        measure: Any = backward if arguments.suite == "backward" else small
        if arguments.suite == "batched":
            call = functools.partial(twin_of(cell), *inputs, **cell.options)
            cpp = timing.on_device(call) if inputs[0].is_cuda else 0
            measure = functools.partial(batched, cpp=cpp, rivals=not arguments.no_rivals)
        for library in loaded:
            line, passed = measure(library, cell, inputs)
            yield f"{cell!s:34} {library.name:6} {line}", passed


def composed_cells() -> list[Cell]:
    return [Cell(name, *size) for name in compositions.CASES for size in compositions.SIZES.items()]


SUITES = {
    "small": small_cells,
    "batched": batched_cells,
    "composed": composed_cells,
    "backward": backward_cells,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], default="cuda" if ladnn.cuda_is_available() else "cpu"
    )
    parser.add_argument(
        "--dtype", choices=["float32", "float64", "complex64", "complex128"], default="float32"
    )
    parser.add_argument(
        "--library",
        nargs="+",
        choices=["numpy", "torch", "cupy", "jax"],
        help="default: all for the device",
    )
    parser.add_argument("--function", nargs="+", help="default: all")
    parser.add_argument("--n", nargs="+", type=int, help="default: all")
    parser.add_argument("--batch", type=int, help="in place of each cell's")
    parser.add_argument("--no-rivals", action="store_true", help="for batched")
    arguments = parser.parse_args()
    in_frameworks = arguments.suite in ("composed", "backward")
    every = ("torch", "jax") if in_frameworks else libraries.NAMES[arguments.device]
    arguments.library = arguments.library or every
    if not set(arguments.library) <= set(every):
        parser.error(f"the libraries for this suite on {arguments.device} are {', '.join(every)}")
    arguments.cells = [
        cell._replace(batch=arguments.batch or cell.batch)
        for cell in SUITES[arguments.suite]()
        if cell.function in (arguments.function or [cell.function])
        and cell.n in (arguments.n or [cell.n])
    ]
    if not arguments.cells:
        parser.error("no cell has that function and size")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    loaded = [libraries.load(name, arguments.device) for name in arguments.library]
    for library in loaded:
        ones = library.take(torch.ones(4, 4, device=arguments.device))
        least = timing.per_call(functools.partial(library.compile(abs), ones), library.wait)
        print(f"{'abs 1x4, for scale':34} {library.name:6} {least:14.1f}")
    verdicts = []
    for line, passed in lines_of(arguments, loaded):
        print(line if passed else f"{line}  SHORT", flush=True)
        verdicts.append(passed)
    print(f"{verdicts.count(False)} of {len(verdicts)} fell short")
    return 0 if all(verdicts) else 2


if __name__ == "__main__":
    sys.exit(main())
