// One implicit QR sweep down an unreduced block of a real tridiagonal or bidiagonal matrix, by one
// thread. It records its rotations for others to apply. Entries are scaled to about 1, and those
// that couple the block are above epsilon. See Golub and Van Loan, sections 8.3 and 8.6.
#pragma once

#include "lanes/arithmetic.h"

namespace ladnn::lanes {

template <class R>
struct alignas(2 * sizeof(R)) Givens {
  R cosine, sine;

  /// Becomes the rotation that takes (f, g) to (r, 0), and returns r.
  LADNN_PORTABLE R make(R f, R g) {
    const R square = fma(f, f, g * g), inverse = rsqrt(square);
    const auto significant = square > R(kTiny<R> / kEpsilon<R>);
    cosine = select(significant, f * inverse, R(1));
    sine = select(significant, g * inverse, R(0));
    return select(significant, square * inverse, f);
  }
  LADNN_PORTABLE void apply(R& x, R& y) const {
    const R first = fma(cosine, x, sine * y);
    y = fma(cosine, y, -(sine * x));
    x = first;
  }
};

/// d(i, i) and e(i, i + 1).
template <class R>
struct alignas(2 * sizeof(R)) Band {
  R d, e;
};

/// How far below `c` the Wilkinson shift of [[c + 2 * half_gap, b], [b, c]] lies. Callers subtract
/// it last, so that it survives among diagonal entries that agree to nearly every digit.
template <class R>
LADNN_PORTABLE R wilkinson_offset(R half_gap, R b) {
  const R radius2 = fma(half_gap, half_gap, b * b);
  return b * b * reciprocal(half_gap + copysign(radius2 * rsqrt(radius2), half_gap));
}

/// Rows `first` to `last`. Like the others, it loads a step ahead, so `band` needs a spare entry.
template <class R>
LADNN_PORTABLE void chase_tridiagonal(Band<R>* band, int first, int last, Givens<R> (*record)[1]) {
  Band<R> here = band[first], next = band[first + 1];
  const R corner = band[last].d;
  R g = here.d - corner + wilkinson_offset((band[last - 1].d - corner) / 2, band[last - 1].e);
  R moved = 0;
  Givens<R> rotation{1, 1};
  for (int i = first; i < last; ++i) {
    const Band<R> ahead = band[i + 2];
    const R b = rotation.cosine * here.e;
    const R coupling = rotation.make(g, rotation.sine * here.e);
    if (i > first) band[i - 1].e = coupling;
    const R d = here.d - moved;
    const R r = fma(next.d - d, rotation.sine, 2 * b * rotation.cosine);
    moved = rotation.sine * r;
    g = fma(rotation.cosine, r, -b);
    band[i].d = d + moved;
    record[i][0] = rotation;
    here = next;
    next = ahead;
  }
  band[last].d = here.d - moved;
  band[last - 1].e = g;
}

/// Records the rotation from the left, then the one from the right. The diagonal has no zero.
template <class R>
LADNN_PORTABLE void chase_bidiagonal(Band<R>* band, int first, int last, Givens<R> (*record)[2]) {
  Band<R> here = band[first], next = band[first + 1];
  const R a = band[last - 1].d, b = band[last - 1].e, c = band[last].d;
  R f = fma(here.d - c, here.d + c, wilkinson_offset(fma(a - c, a + c, b * b) / 2, b * c));
  R g = here.d * here.e;
  for (int i = first; i < last; ++i) {
    const Band<R> ahead = band[i + 2];
    Givens<R> left, right;
    const R coupling = right.make(f, g);
    if (i > first) band[i - 1].e = coupling;
    right.apply(here.d, here.e);
    band[i].d = left.make(here.d, right.sine * next.d);
    f = here.e;
    here.d = right.cosine * next.d;
    left.apply(f, here.d);
    g = left.sine * next.e;
    here.e = left.cosine * next.e;
    record[i][0] = left;
    record[i][1] = right;
    next = ahead;
  }
  band[last].d = here.d;
  band[last - 1].e = f;
}

/// The zero-shift sweep of Demmel and Kahan (1990). It takes a zero on the diagonal to the end of
/// the block and splits it off, with rotations of neighbouring rows only.
template <class R>
LADNN_PORTABLE void chase_singular_bidiagonal(Band<R>* band, int first, int last,
                                              Givens<R> (*record)[2]) {
  Givens<R> left{1, 0}, right{1, 0};
  for (int i = first; i < last; ++i) {
    const R r = right.make(band[i].d * right.cosine, band[i].e);
    if (i > first) band[i - 1].e = left.sine * r;
    band[i].d = left.make(left.cosine * r, band[i + 1].d * right.sine);
    record[i][0] = left;
    record[i][1] = right;
  }
  const R corner = band[last].d * right.cosine;
  band[last].d = corner * left.cosine;
  band[last - 1].e = corner * left.sine;
}

}  // namespace ladnn::lanes
