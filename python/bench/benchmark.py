"""Times ladnn through Python, beside each array library's own `linalg`. Times are microseconds.

small    one 4 x 4 matrix, through the functions that raise. It must be no slower than NumPy on the
         CPU, and than PyTorch on the GPU.
batched  the batched cells of bench/targets.csv, through the _ex functions. On the GPU, a call may
         take 15 us more than in C++.

The exit status is 2 if a cell fell short.
"""

import argparse
import functools
import os
import sys
from collections.abc import Sequence
from typing import Any

import torch

import ladnn
import libraries
import timing
from cells import IN_NUMPY, Cell, batched_cells, small_cells
from libraries import Library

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


def batched(
    library: Library, cell: Cell, inputs: Sequence[torch.Tensor], rivals: bool
) -> tuple[str, bool]:
    twin = getattr(ladnn, f"{cell.function}_ex")
    call = bound(library, twin, cell, inputs)
    ours = timing.per_call(call, library.wait)
    line, over = f"ladnn {ours:9.1f}", 0.0
    if inputs[0].is_cuda:
        cpp = timing.on_device(functools.partial(twin, *inputs, **cell.options))
        # XLA calls `exec` itself, so there only the difference of the two times is known.
        over = ours - cpp if library.name == "jax" else timing.over_exec(call, library.wait)
        line = f"C++ {cpp:9.1f}  {line}  over {over:7.1f}"
    if rivals and has_rival(library, cell):
        rival, scaled = rival_time(library, cell, inputs)
        line += f"  rival {rival:11.1f}  {rival / ours:7.2f}x" + (" (scaled)" if scaled else "")
    return line, over <= ALLOWED_OVERHEAD


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", choices=["small", "batched"])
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
    parser.add_argument("--no-rivals", action="store_true", help="for batched")
    arguments = parser.parse_args()
    every = libraries.NAMES[arguments.device]
    arguments.library = arguments.library or every
    if not set(arguments.library) <= set(every):
        parser.error(f"the libraries for {arguments.device} are {', '.join(every)}")
    arguments.cells = [
        cell
        for cell in (small_cells() if arguments.suite == "small" else batched_cells())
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
    measure = (
        small
        if arguments.suite == "small"
        else functools.partial(batched, rivals=not arguments.no_rivals)
    )
    for library in loaded:
        ones = library.take(torch.ones(4, 4, device=arguments.device))
        least = timing.per_call(functools.partial(library.compile(abs), ones), library.wait)
        print(f"{'abs 1x4, for scale':34} {library.name:6} {least:14.1f}")
    short = 0
    for cell in arguments.cells:
        inputs = cell.inputs(arguments.device, getattr(torch, arguments.dtype))
        for library in loaded:
            line, passed = measure(library, cell, inputs)
            print(f"{cell!s:34} {library.name:6} {line}{'' if passed else '  SHORT'}", flush=True)
            short += not passed
    print(f"{short} of {len(arguments.cells) * len(loaded)} fell short")
    return 2 if short else 0


if __name__ == "__main__":
    sys.exit(main())
