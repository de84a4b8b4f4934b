"""The operators' Autograd kernel.

It works as a built-in operator's does: it records one level of differentiation, and dispatches on
to the next. An ordinary `autograd.Function` hides its forward rule from outer levels, which makes
`jacfwd` of `jacfwd` silently wrong, and `register_autograd` has no forward rule at all.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from ladnn._derivatives import pull_back, push_forward
from ladnn._derivatives.namespace import Namespace
from ladnn._signature import Element, Params, signature

_SETTINGS = 4
"""The arguments of `_Derivatives.forward` before its tensors."""


class _Derivatives(torch.autograd.function._SingleLevelFunction):
    @staticmethod
    def forward(
        ctx: Any,
        xp: Namespace,
        compute: Callable[..., Any],
        name: str,
        params: Params,
        *inputs: Any,
    ) -> Any:
        with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
            outputs = compute(*inputs)
        rule = signature(name, params).outputs
        ctx.call, ctx.count = (xp, name, params), len(inputs)
        ctx.smooth = [it.used and it.element != Element.INT32 for it in rule]
        ctx.mark_non_differentiable(
            *(x for x, ok in zip(outputs, ctx.smooth, strict=True) if not ok)
        )
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*inputs, *outputs)
        ctx.save_for_forward(*inputs, *outputs)
        return outputs

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> Any:
        saved = ctx.saved_tensors
        inputs, outputs = saved[: ctx.count], saved[ctx.count :]
        xp, name, params = ctx.call
        wanted = ctx.needs_input_grad[_SETTINGS:]
        with torch._C._DisableAutocast():
            gradients = pull_back(xp, name, params, inputs, outputs, cotangents, wanted)
        summed = [
            g if g is None else g.sum_to_size(x.shape)
            for g, x in zip(gradients, inputs, strict=True)
        ]
        return *[None] * _SETTINGS, *summed

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        with forward_ad._set_fwd_grad_enabled(True):
            saved = [forward_ad.unpack_dual(x, level=0).primal for x in ctx.saved_tensors]
            inputs, outputs = saved[: ctx.count], saved[ctx.count :]
            given = [
                torch.zeros_like(x) if t is None else t
                for x, t in zip(inputs, tangents[_SETTINGS:], strict=True)
            ]
            xp, name, params = ctx.call
            results = push_forward(xp, name, params, inputs, outputs, given)
            return tuple(
                torch.zeros_like(x) if t is None and ok else t
                for x, t, ok in zip(outputs, results, ctx.smooth, strict=True)
            )


def run_with_derivatives(
    xp: Namespace, operator: Any, keys: Any, name: str, params: Params, inputs: Sequence[Any]
) -> Any:
    def compute(*tensors: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            outputs = operator.redispatch(keys & torch._C._after_autograd_keyset, *tensors, *params)
        return outputs if isinstance(outputs, tuple) else (outputs,)

    if not _needs_derivatives(inputs):
        return compute(*inputs)
    with enable_single_level_autograd_function():
        return _Derivatives.apply(xp, compute, name, params, *inputs)  # type: ignore[attr-defined]


def _needs_derivatives(tensors: Sequence[torch.Tensor]) -> bool:
    for tensor in tensors:
        if tensor.requires_grad and torch.is_grad_enabled():
            return True
    return forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active()
