#pragma once

#include "lanes/arithmetic.h"

namespace ladnn::lanes {

/// H = I - tau * v * v^H with v = (1, scale * tail), such that H^H * (head, tail) = (beta, 0) with
/// a real beta, in the convention of LAPACK's larfg. The data must be scaled to about 1: a vector
/// whose squares underflow is then negligible, and gets H = I.
template <class T>
struct Reflector {
  using V = Real<T>;
  T tau, scale;
  V beta;

  LADNN_PORTABLE Reflector(T head, V tail_norm2) {
    const V norm2 = add_abs2(tail_norm2, head);
    const V to_remove =
        select(norm2 > V(kTiny<V> / kEpsilon<V>), tail_norm2 + abs(imag(head)), V(0));
    const auto needed = to_remove > V(0);
    const Root<V> norm(norm2);
    const V signed_inverse = copysign(norm.inverse, real(head));
    const T ratio = constant<T>(1) + head * signed_inverse;
    tau = select(needed, ratio, zero<T>());
    scale = select(needed, Divisor<T>::invert(ratio) * signed_inverse, zero<T>());
    beta = select(needed, -copysign(norm.value, real(head)), real(head));
  }
};

}  // namespace ladnn::lanes
