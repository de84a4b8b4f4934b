"""Defines `torch.ops.ladnn`: an operator for each C++ one, made from its signature."""

import contextlib
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ladnn._derivatives import COMPOSITIONS
from ladnn._derivatives.namespace import Namespace
from ladnn._signature import COMPOSED, FIELDS, Element, Field, Params, signature
from ladnn.torch import _kernel
from ladnn.torch._autograd import run_with_derivatives

_REGISTRY = torch.library.Library("ladnn", "DEF")
OPERATORS: dict[str, Any] = {}


def without_autocast(like: torch.Tensor) -> Any:
    device = "cuda" if like.is_cuda else "cpu"
    if torch.is_autocast_enabled(device):
        return torch.autocast(device, enabled=False)
    return contextlib.nullcontext()


def run(name: str, params: Params, tensors: Sequence[torch.Tensor]) -> tuple[Any, ...]:
    """The outputs of an operator; an unused one is an empty tensor."""
    # The forward rule runs within this call, and autocast would round its products to 16 bits.
    with without_autocast(tensors[0]):
        outputs = OPERATORS[name](*tensors, *params)
    return outputs if isinstance(outputs, tuple) else (outputs,)


class _Namespace(Namespace):
    np = torch

    def run(self, name: str, params: Params, *arrays: Any) -> Sequence[Any]:
        # The cotangents of `is_grads_batched` pass for plain, but have no storage.
        if (
            name not in COMPOSED
            and _kernel.are_plain(arrays)
            and all(map(torch._C._has_storage, arrays))
        ):
            return _kernel.run(name, params, arrays)
        return run(name, params, arrays)

    def arange(self, count: Any, like: Any) -> Any:
        return torch.arange(count, dtype=torch.int32, device=like.device)

    def astype(self, array: Any, dtype: Any) -> Any:
        return array.to(dtype)

    def is_complex(self, array: Any) -> bool:
        return bool(array.is_complex())

    def constant(self, array: Any) -> Any:
        return array.detach()

    def pad(self, array: Any, rows: Any, columns: Any) -> Any:
        if type(rows) is type(columns) is int and rows == columns == 0:
            return array
        return torch.constant_pad_nd(array, (0, columns, 0, rows))

    def sum_over(self, count: Any, term: Callable[[Any], Any]) -> Any:
        return sum(map(term, range(count)))

    def may_hold(self, condition: Any) -> bool:
        return not (condition.is_cpu and _kernel.are_plain([condition])) or bool(condition.any())

    def repaired(self, quick: Callable[[Any], Any], careful: Callable[[Any], Any], a: Any) -> Any:
        if not a.is_cpu:
            return careful(a)
        result, failed = quick(a)
        if failed.any():
            result[failed] = careful(a[failed])
        return result


_XP = _Namespace()


def _dtype(element: int, floating: torch.dtype) -> torch.dtype:
    return {Element.REAL: floating.to_real(), Element.INT32: torch.int32}.get(
        Element(element), floating
    )


def _define(name: str, fields: Sequence[Field]) -> None:
    example = signature(name, tuple(it.default for it in fields))
    count = len(example.inputs)

    def packed(outputs: Sequence[Any]) -> Any:
        return tuple(outputs) if len(outputs) > 1 else outputs[0]

    def kernel(*args: Any) -> Any:
        tensors, params = args[:count], args[count:]
        if name in COMPOSITIONS:
            return COMPOSITIONS[name](_XP, params, *tensors).contiguous()
        outputs = zip(_kernel.run(name, params, tensors), example.outputs, strict=True)
        first = tensors[0]
        return packed(
            [
                first.new_empty(0, dtype=_dtype(it.element, first.dtype)) if x is None else x
                for x, it in outputs
            ]
        )

    def fake(*args: Any) -> Any:
        first, rule = args[0], signature(name, args[count:])
        shapes = rule.output_shapes([x.shape for x in args[:count]], torch.sym_min)
        outputs = zip(shapes, rule.outputs, strict=True)
        return packed(
            [first.new_empty(shape, dtype=_dtype(it.element, first.dtype)) for shape, it in outputs]
        )

    def autograd(keys: Any, *args: Any) -> Any:
        return packed(run_with_derivatives(_XP, operator, keys, name, args[count:], args[:count]))

    def vmap(_: Any, axes: Sequence[int | None], *args: Any) -> Any:
        rule = signature(name, args[count:])
        outputs = operator(*rule.batch_in_front(args[:count], axes[:count], torch), *args[count:])
        return outputs, packed([0 if it.used else None for it in rule.outputs])

    symbol = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    arguments = [f"Tensor {it.name}" for it in example.inputs]
    arguments += [f"{it.type} {it.name}" for it in fields]
    results = ", ".join("Tensor" for _ in example.outputs)
    _REGISTRY.define(
        f"{symbol}({', '.join(arguments)}) -> ({results})",
        tags=(torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout),
    )
    operator = OPERATORS[name] = getattr(torch.ops.ladnn, symbol).default
    _REGISTRY.impl(symbol, kernel, "CPU")
    _REGISTRY.impl(symbol, kernel, "CUDA")
    _REGISTRY.impl(symbol, autograd, "Autograd", with_keyset=True)
    torch.library.register_fake(operator, fake, lib=_REGISTRY)
    torch.library.register_vmap(operator, vmap, lib=_REGISTRY)


for _name, _fields in FIELDS.items():
    _define(_name, _fields)
