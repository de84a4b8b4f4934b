// Householder reflections. The vectors that they act on are the rows of a grid.
#pragma once

#include "lanes/looped/grid.h"
#include "lanes/reflector.h"

namespace ladnn::lanes {

/// x -= tau * v * (v^H * x) for each row x, where v starts with an implied 1.
template <class T>
LADNN_STEP void reflect_rows(const Line<T>& vector, const T& factor, const Grid<T>& rows) {
  const Line<T> v = vector;
  const T tau = factor;
  const Grid<T> x = rows;
  for_tiles<kTileWidth<T>>(x.rows, [&]<int Width>(int first, Tile<Width>) {
    T dots[Width];
    LADNN_UNROLL
    for (int j = 0; j < Width; ++j) dots[j] = x(first + j, 0);
    for (int i = 1; i < x.cols; ++i) {
      const T entry = conj(v[i]);
      LADNN_UNROLL
      for (int j = 0; j < Width; ++j) dots[j] = mul_add(entry, x(first + j, i), dots[j]);
    }
    LADNN_UNROLL
    for (int j = 0; j < Width; ++j) {
      dots[j] = dots[j] * tau;
      x(first + j, 0) = x(first + j, 0) - dots[j];
    }
    for (int i = 1; i < x.cols; ++i) {
      T entry = v[i];  // GCC keeps a const copy of a complex vector in memory
      LADNN_UNROLL
      for (int j = 0; j < Width; ++j) x(first + j, i) = mul_add(-entry, dots[j], x(first + j, i));
    }
  });
}

/// Replaces x by beta and the tail of the reflector that clears it, and returns tau.
template <class T>
T make_reflector(Line<T> x) {
  Line<T> tail = x.from(1);
  Real<T> norm2(0);
  for_each(tail, [&](T each) { norm2 = add_abs2(norm2, each); });
  const Reflector<T> h(x[0], norm2);
  x[0] = T(h.beta);
  multiply(tail, h.scale);
  return h.tau;
}

/// Clears the first row with a reflector, applies that to the other rows, and gives its tau.
template <class T>
LADNN_STEP void clear_first_row(const Grid<T>& a, T& tau) {
  tau = make_reflector(a.row(0));
  reflect_rows(a.row(0), conj(tau), a.from(1, 0));
}

/// Multiplies each row of x by Q = H(0) * H(1) * ..., where H(k) starts at (k, k) of `reflectors`.
template <class T>
void multiply_by_q(Grid<T> reflectors, Line<T> tau, Grid<T> x) {
  for (int k = tau.size - 1; k >= 0; --k) {
    reflect_rows(reflectors.row(k).from(k), tau[k], x.from(0, k));
  }
}

}  // namespace ladnn::lanes
