"""What is timed: the functions, their inputs, and their names in the other libraries."""

import csv
from pathlib import Path
from typing import Any, NamedTuple

import torch

import ladnn

TARGETS = Path(__file__).parents[2] / "bench" / "targets.csv"
RENAMED = {
    "lu": "lu_factor",
    "inverse": "inv",
    "triangular_solve": "solve_triangular",
    "householder": "geqrf",
    "householder_apply": "ormqr",
}
OPTIONS = {"svd": {"full_matrices": False}, "solve_triangular": {"upper": False}}
IN_NUMPY = (
    "cholesky",
    "det",
    "slogdet",
    "inv",
    "solve",
    "qr",
    "eigh",
    "eigvalsh",
    "svd",
    "svdvals",
)


class Cell(NamedTuple):
    function: str
    n: int
    batch: int | None
    """None for a lone matrix, with no batch axis."""
    rhs: int = 1

    def __str__(self) -> str:
        return f"{self.function} {self.batch or 1}x{self.n}" + (
            f" r={self.rhs}" if self.rhs > 1 else ""
        )

    def inputs(self, device: str, dtype: torch.dtype) -> tuple[torch.Tensor, ...]:
        """Distinct random matrices."""

        def gaussian(columns: int) -> torch.Tensor:
            batch = [] if self.batch is None else [self.batch]
            return torch.randn(*batch, self.n, columns, device=device, dtype=dtype)

        a, b = gaussian(self.n), gaussian(self.rhs)
        if self.function in ("cholesky", "cholesky_solve", "solve_triangular"):
            a = a + a.mH + (3 * self.n + 20) * torch.eye(self.n, device=device)
        match self.function:
            case "eigh" | "eigvalsh":
                return (a + a.mH,)
            case "solve" | "solve_triangular":
                return a, b
            case "cholesky_solve":
                return b, ladnn.cholesky(a)
            case "lu_solve":
                return *ladnn.lu_factor_ex(a)[:2], b
            case "householder_product":
                return tuple(ladnn.geqrf(a))
            case "ormqr":
                return *ladnn.geqrf(a), b
        return (a,)

    @property
    def options(self) -> dict[str, Any]:
        return OPTIONS.get(self.function, {})


def small_cells() -> list[Cell]:
    return [Cell(function, 4, None) for function in IN_NUMPY]


def backward_cells() -> list[Cell]:
    sizes = (4, None), (4, 16384), (32, 256), (128, 8)
    return [Cell(function, *size) for function in IN_NUMPY for size in sizes]


def batched_cells() -> list[Cell]:
    """Those of the C++ benchmark's targets that Python has a function for."""
    cells = []
    with TARGETS.open() as file:
        for row in csv.DictReader(file):
            function = RENAMED.get(row["op"], row["op"])
            if int(row["batch"]) > 1 and hasattr(ladnn, function):
                cells.append(Cell(function, int(row["n"]), int(row["batch"]), int(row["rhs"] or 1)))
    return cells
