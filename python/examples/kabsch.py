"""Batched Kabsch alignment in JAX, with gradients.

Each of many noisy, randomly turned copies of a shape is aligned with an estimate of that shape.
Gradient descent through the alignment then recovers the shape. The gradient also exists for flat or
symmetric shapes, where one that goes through the vectors of an SVD does not.
"""

import jax
import jax.numpy as jnp

import ladnn.jax


def centred(points: jax.Array) -> jax.Array:
    return points - points.mean(-2, keepdims=True)


def mean_square_deviation(moving: jax.Array, fixed: jax.Array) -> jax.Array:
    moving, fixed = centred(moving), centred(fixed)
    rotations = ladnn.jax.nearest_rotation(moving.mT @ fixed)
    return ((moving @ rotations - fixed) ** 2).sum(-1).mean()


@jax.jit
def descend(estimate: jax.Array, copies: jax.Array) -> jax.Array:
    gradient: jax.Array = jax.grad(mean_square_deviation)(estimate, copies)
    return estimate - 0.25 * len(estimate) * gradient


def main() -> None:
    count, points, noise = 2000, 20, 0.2
    keys = jax.random.split(jax.random.key(0), 3)
    shape = jax.random.normal(keys[0], (points, 3)) * jnp.array([3, 2, 1])
    turns = ladnn.jax.nearest_rotation(jax.random.normal(keys[1], (count, 3, 3)))
    copies = shape @ turns + noise * jax.random.normal(keys[2], (count, points, 3))

    estimate = copies[0]
    first = mean_square_deviation(estimate, shape) ** 0.5
    for _ in range(12):
        estimate = descend(estimate, copies)
    last = mean_square_deviation(estimate, shape) ** 0.5
    print(
        f"RMS distance from the true shape: {first:.4f} for one copy, {last:.4f} for the estimate"
    )
    assert last < first / 10


if __name__ == "__main__":
    jax.config.update("jax_default_matmul_precision", "highest")
    main()
