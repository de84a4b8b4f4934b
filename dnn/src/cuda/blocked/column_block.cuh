// Columns in a block's registers, and Householder reflections of them. A group of threads holds a
// few whole columns, so a reflection is one read of its vector from shared memory and one sum over
// the group. Rows are dealt out in packs, and the bands of rows that a reflector misses are
// skipped.
#pragma once

#include <algorithm>

#include "cuda/blocked/transfer.cuh"
#include "cuda/staging/scaling.h"
#include "lanes/arrays.h"
#include "lanes/reflector.h"

namespace ladnn::cuda::blocked {

/// How a block holds columns of some height. It depends on the sizes alone. The `Short` form keeps
/// a matrix just past 32 x 32 in about a warp.
template <class T, bool Short = false>
struct ColumnShape {
  /// A thread has `kRows` entries of each of `kSlots` columns.
  static constexpr int kSlots = Short ? 3 : 4, kBands = Short ? 5 : 4;
  static constexpr int kRows = kBands * (sizeof(T) == 16 ? 2 : 4);
  static constexpr int kShortDepth = 40 / kRows, kShortGroups = 16;
  static constexpr int kMostThreads =
      Short ? kShortDepth * kShortGroups : (sizeof(T) == 4 ? 512 : 256);

  /// What is known of one column.
  struct Note {
    T tau;
    Real<T> diagonal, unscale;
  };
  /// The start of shared memory. The notes follow it, and then a line for each note.
  struct alignas(16) Header {
    T sums[2][kMostThreads / kWarpSize][4];
    uint32_t rank;
  };

  /// `depth` threads share a column. There are no groups if the columns are too tall.
  int height = 0, depth = 1, groups = 0, lines = 0, pitch = 0;

  /// For as many of `cols` columns as suit a block that is one of many, or that is `alone`.
  static ColumnShape of(const Problem& problem, int64_t height, int64_t cols, bool alone = false) {
    if (height > int64_t{kRows} * (Short ? kShortDepth : kMostThreads)) return {};
    if (Short) {
      const auto lines = static_cast<int>(std::min<int64_t>(cols, int64_t{kShortGroups} * kSlots));
      return ColumnShape{.height = static_cast<int>(height), .lines = lines}.known();
    }
    ColumnShape shape{static_cast<int>(height)};
    while (shape.depth * kRows < shape.height ||
           2 * cols * shape.depth <= int64_t{kWarpSize} * kSlots) {
      if (shape.depth >= kWarpSize && shape.depth * kRows >= shape.height) break;
      shape.depth *= 2;
    }
    shape.pitch = pitch_for<T>(round_up(shape.height, shape.band_height()));
    const int most = alone ? kMostThreads : std::min(std::max(8 * shape.depth, 256), kMostThreads);
    const int unit = std::max(1, kWarpSize / shape.depth);
    const auto useful = static_cast<int>(std::min<int64_t>(cols, int64_t{kMostThreads} * kSlots));
    shape.groups = std::min(most / shape.depth, round_up(useful, kSlots * unit) / kSlots);
    const size_t limit = backend_of(problem).limits().shared_bytes_per_block;
    for (; shape.groups > 0; shape.groups -= unit) {
      shape.lines = std::min(useful, shape.groups * kSlots);
      if (shape.shared_bytes() <= limit) return shape;
    }
    return {};
  }

  /// The same, with constants where the form has them.
  LADNN_PORTABLE ColumnShape known() const {
    return Short ? ColumnShape{height, kShortDepth, kShortGroups, lines,
                               pitch_for<T>(kShortDepth * kRows)}
                 : *this;
  }
  LADNN_PORTABLE int band_height() const { return depth * (kRows / kBands); }
  int threads() const { return depth * groups; }
  size_t shared_bytes() const {
    return sizeof(Header) + sizeof(Note) * round_up(lines, 4) + sizeof(T) * lines * pitch;
  }
};

template <class T, bool Short = false>
class ColumnBlock {
 public:
  using R = Real<T>;
  using Shape = ColumnShape<T, Short>;
  using Note = typename Shape::Note;
  static constexpr int kRows = Shape::kRows, kSlots = Shape::kSlots;

  typename Shape::Header& header = *block_memory<typename Shape::Header>();
  Note* const notes = reinterpret_cast<Note*>(&header + 1);
  /// Holds columns on their way in or out, and reflectors in between.
  const Rows<T> lines;
  T a[kSlots][kRows];

  LADNN_DEVICE ColumnBlock(const Shape& shape, int cols)
      : lines{reinterpret_cast<T*>(notes + round_up(shape.lines, 4)), shape.pitch},
        shape_(shape),
        log_depth_(Short ? Shape::kShortDepth / 2 : 31 - __clz(shape.depth)),
        bands_(band_of(shape.height - 1) + 1),
        last_pack_(bands_ * shape.band_height() -
                   (1 + (thread_index() & (shape.depth - 1))) * kSize) {
    hold(cols);
    LADNN_NO_UNROLL
    for (int line = warp_index(); line < shape.lines; line += warp_count()) {
      LADNN_NO_UNROLL
      for (int row = shape.height + lane_index(); row < shape.pitch; row += kWarpSize) {
        lines[line][row] = lanes::zero<T>();
      }
    }
  }

  /// Columns fill the last slots, so that a factorisation drops whole slots early.
  LADNN_DEVICE void hold(int cols) { first_column_ = cols - kSlots * shape_.groups; }
  /// The columns of a slot start here. Negative ones do not exist.
  LADNN_DEVICE int start_of(int slot) const { return first_column_ + slot * shape_.groups; }
  LADNN_DEVICE int column(int slot) const {
    return start_of(slot) + (thread_index() >> log_depth_);
  }
  /// A thread's entries go from the bottom of the column up, so one branch skips all above a row.
  /// Bands that a short column lacks have negative rows.
  LADNN_DEVICE int row(int i) const {
    return last_pack_ - (i / kSize << log_depth_) * kSize + i % kSize;
  }
  LADNN_DEVICE bool leads_group() const { return (thread_index() & (shape_.depth - 1)) == 0; }
  LADNN_DEVICE bool groups_span_warps() const { return shape_.depth > kWarpSize; }
  LADNN_DEVICE int band_of(int row) const { return row >> log_depth_ >> kBandRows / 2; }

  /// Calls `f(first entry)` for each of this thread's packs, from the band that has row `top`.
  template <class F>
  LADNN_DEVICE void for_each_pack(int top, F f) const {
    const int count = bands_ - band_of(top);
    LADNN_UNROLL
    for (int band = 0; band < Shape::kBands; ++band) {
      if (band > 0 && band >= count) break;
      LADNN_UNROLL
      for (int i = 0; i < kBandRows; i += kSize) f(band * kBandRows + i);
    }
  }
  /// The same with `on_top` for that band itself, which alone has rows above `top`.
  template <int Band = 0, class F, class OnTop>
  LADNN_DEVICE void for_each_pack(int top, F f, OnTop on_top) const {
    if constexpr (Band + 1 < Shape::kBands) {
      if (Band + 1 < bands_ - band_of(top)) {
        LADNN_UNROLL
        for (int i = 0; i < kBandRows; i += kSize) f(Band * kBandRows + i);
        return for_each_pack<Band + 1>(top, f, on_top);
      }
    }
    LADNN_UNROLL
    for (int i = 0; i < kBandRows; i += kSize) on_top(Band * kBandRows + i);
    keep_apart<Band>();
  }
  template <class F>
  static LADNN_DEVICE void for_each_item(int first, F f) {
    LADNN_UNROLL
    for (int item = 0; item < kSize; ++item) f(first + item, item);
  }
  LADNN_DEVICE Pack<T>& pack(int line, int first) const {
    return *reinterpret_cast<Pack<T>*>(lines[line] + row(first));
  }

  /// Returns whether this thread met NaN or Inf.
  LADNN_DEVICE bool load(Window<const T> from) {
    fetch(from, 0);
    await_copies();
    sync_block();
    LADNN_UNROLL
    for (int slot = 0; slot < kSlots; ++slot) {
      lanes::for_each(a[slot], [](T& x) { x = lanes::zero<T>(); });
      if (column(slot) < 0) continue;
      for_each_pack(0, [&](int first) {
        const Pack<T> held = pack(column(slot), first);
        for_each_item(first, [&](int i, int item) {
          a[slot][i] = lanes::conj_if(from.conjugate, held.items[item]);
        });
      });
    }
    sync_block();
    return lanes::has_non_finite(a);
  }

  /// The columns of the identity from `first` on.
  LADNN_DEVICE void set_identity(int first) {
    LADNN_UNROLL
    for (int i = 0; i < kSlots * kRows; ++i) {
      a[i / kRows][i % kRows] = lanes::constant<T>(row(i % kRows) == first + column(i / kRows));
    }
  }

  /// Scales each column by a power of two, and notes the way back.
  LADNN_DEVICE void scale(staging::Scaling::Target target) {
    R largest[kSlots];
    LADNN_UNROLL
    for (int slot = 0; slot < kSlots; ++slot) largest[slot] = lanes::largest_part(a[slot]);
    combine<0>(largest, [](R x, R y) { return lanes::max(x, y); });
    LADNN_UNROLL
    for (int slot = 0; slot < kSlots; ++slot) {
      const R factor = staging::scale_for<R>(lanes::high_word(largest[slot]), target);
      lanes::multiply(a[slot], factor);
      if (leads_group() && column(slot) >= 0) {
        notes[column(slot)].unscale = lanes::inverse_scale(factor);
      }
    }
  }

  /// Replaces each entry of the lines by `f(row, column, its note, entry in registers, entry in the
  /// line)`. Returns whether this thread wrote NaN or Inf.
  template <class F>
  LADNN_DEVICE bool put(F f) const {
    lanes::Screen<R> screen;
    sync_block();
    LADNN_UNROLL
    for (int slot = 0; slot < kSlots; ++slot) {
      if (column(slot) < 0) continue;
      const Note note = notes[column(slot)];
      for_each_pack(0, [&](int first) {
        Pack<T> held = pack(column(slot), first);
        for_each_item(first, [&](int i, int item) {
          held.items[item] = f(row(i), column(slot), note, a[slot][i], held.items[item]);
        });
        screen.add(held.items);
        pack(column(slot), first) = held;
      });
    }
    sync_block();
    return screen.caught();
  }

  /// Stores the lines, with zeros more than `below` rows under the diagonal.
  LADNN_DEVICE void store(Window<T> to, int below = INT32_MAX) const {
    const auto outgoing = [&](int i, int j, T value) {
      return below == INT32_MAX || i - j <= below ? lanes::conj_if(to.conjugate, value)
                                                  : lanes::zero<T>();
    };
    const bool done = for_each_square(to, [&](int i, int j, T* corner) {
      turn([&](int c) { return *as_pack(lines[j + c] + i); },
           [&](int r, Pack<T> row) {
             for_each_item(j, [&](int c, int item) {
               row.items[item] = outgoing(i + r, c, row.items[item]);
             });
             *as_pack(corner + r * to.row_stride) = row;
           });
    });
    if (!done)
      for_each_in_lines(to, [&](int i, int j, T& entry) { entry = outgoing(i, j, lines[j][i]); });
  }

  /// Turns column k, in `slot`, into a reflector in line k that starts at row `top`.
  LADNN_DEVICE void make_reflector(int slot, int k, int top) {
    const bool owns = column(slot) == k;
    if (Shape::kMostThreads > kWarpSize && !groups_span_warps() && ballot(owns) == 0) return;
    const T(&x)[kRows] = a[slot];
    T head = lanes::zero<T>();
    R tail_norm2 = 0;
    const auto add = [&](int i, int /*item*/) { tail_norm2 = lanes::add_abs2(tail_norm2, x[i]); };
    for_each_pack(
        top, [&](int first) { for_each_item(first, add); },
        [&](int first) {
          for_each_item(first, [&](int i, int item) {
            head = head + lanes::select(item == top - row(first), x[i], lanes::zero<T>());
            if (item > top - row(first)) add(i, item);
          });
        });
    T sums[] = {head, T(tail_norm2)};
    combine<0>(sums, [](T p, T q) { return p + q; });
    const lanes::Reflector<T> h(sums[0], lanes::real(sums[1]));
    if (!owns) return;
    const auto write = [&](int first, bool has_top) {
      Pack<T> v;
      for_each_item(first, [&](int i, int item) {
        v.items[item] = !has_top || item > top - row(first)
                            ? x[i] * h.scale
                            : lanes::constant<T>(item == top - row(first));
      });
      pack(k, first) = v;
    };
    for_each_pack(
        top, [&](int first) { write(first, false); }, [&](int first) { write(first, true); });
    if (!leads_group()) return;
    notes[k].tau = h.tau;
    notes[k].diagonal = h.beta;
  }

  /// Combines `values` from `First` on over each group, and gives all its threads the results.
  template <int First, class V, int N, class Combine>
  LADNN_DEVICE void combine(V (&values)[N], Combine f) {
    LADNN_UNROLL
    for (int bits = 1; bits < kWarpSize; bits *= 2) {
      if (bits >= shape_.depth) break;
      LADNN_UNROLL
      for (int i = First; i < N; ++i) values[i] = f(values[i], shuffle_xor(values[i], bits));
    }
    if (!groups_span_warps()) return;
    struct alignas(16) Values {
      V at[4];
    };
    // Two buffers take turns, so that one barrier is enough.
    auto* const of_warps = reinterpret_cast<Values*>(header.sums[turn_ ^= 1]);
    LADNN_UNROLL
    for (int i = First; i < N; ++i) {
      if (lane_index() == 0) of_warps[warp_index()].at[i] = values[i];
    }
    sync_block();
    const int warps = shape_.depth / kWarpSize, first = warp_index() & -warps;
    LADNN_NO_UNROLL
    for (int warp = 0; warp < warps; ++warp) {
      const Values other = of_warps[first + warp];
      LADNN_UNROLL
      for (int i = First; i < N; ++i) values[i] = warp ? f(values[i], other.at[i]) : other.at[i];
    }
  }

  /// Applies I - tau * v * v^H to the slots from `First`, where v is a line that is zero above row
  /// `top`. Columns before `from` stay as they are.
  template <int First>
  LADNN_DEVICE void reflect(int line, T tau, int top, int from = INT32_MIN) {
    T dots[kSlots] = {};
    for_each_pack(top, [&](int first) {
      const Pack<T> held = pack(line, first);
      for_each_item(first, [&](int i, int item) {
        v_[i] = held.items[item];
        LADNN_UNROLL
        for (int slot = First; slot < kSlots; ++slot) {
          dots[slot] = lanes::mul_add(lanes::conj(v_[i]), a[slot][i], dots[slot]);
        }
      });
    });
    combine<First>(dots, [](T x, T y) { return x + y; });
    lanes::multiply(dots, -tau);
    if (column(First) < from) dots[First] = lanes::zero<T>();
    for_each_pack(top, [&](int first) {
      for_each_item(first, [&](int i, int /*item*/) {
        LADNN_UNROLL
        for (int slot = First; slot < kSlots; ++slot) {
          a[slot][i] = lanes::mul_add(v_[i], dots[slot], a[slot][i]);
        }
      });
    });
  }

  /// Multiplies by the product of the reflectors that are stored under the diagonal of `v`, or by
  /// its adjoint. If `screens`, returns whether this thread met NaN or Inf in them.
  LADNN_DEVICE bool multiply(Window<const T> v, Window<const T> tau, bool adjoint, bool screens) {
    lanes::Screen<R> screen;
    const int runs = (v.cols + shape_.lines - 1) / shape_.lines;
    LADNN_NO_UNROLL
    for (int run = 0; run < runs; ++run) {
      const int first = (adjoint ? run : runs - 1 - run) * shape_.lines;
      const int count = smaller(shape_.lines, v.cols - first);
      fetch_reflectors(v, tau, first, count, screens ? &screen : nullptr);
      LADNN_NO_UNROLL
      for (int step = 0; step < count; ++step) {
        const int k = adjoint ? step : count - 1 - step;
        reflect<0>(k, lanes::conj_if(adjoint, notes[k].tau), first + k);
      }
      sync_block();
    }
    return screen.caught();
  }

 private:
  static constexpr int kSize = kPackSize<T>, kBandRows = kRows / Shape::kBands;
  static_assert(kBandRows == 2 || kBandRows == 4, "halving then gives the logarithm");

  /// Ends one of several like branches. Merged, they would index the registers at run time.
  template <int Branch>
  static LADNN_DEVICE void keep_apart() {
#ifdef __CUDA_ARCH__
    asm volatile("// branch %0" ::"n"(Branch));
#endif
  }

  /// Calls `f(row, column, first entry)` for squares of a pack's side, if the layout allows. They
  /// turn in registers, so both memories see whole packs.
  template <class U, class F>
  static LADNN_DEVICE bool for_each_square(Window<U> matrix, F f) {
    if (Short || kSize == 1 || !is_aligned(matrix) || (matrix.rows | matrix.cols) % kSize != 0)
      return false;
    constexpr int kDown = 8, kAcross = kWarpSize / kDown;
    const int first = (warp_index() * kDown + lane_index() % kDown) * kSize;
    const int warps_down =
        1 << (31 - __clz(smaller(warp_count(), 1 + (matrix.rows - 1) / (kDown * kSize))));
    const int height = warps_down * kDown * kSize, warps_across = warp_count() / warps_down;
    if (first >= height * warps_across) return true;
    LADNN_NO_UNROLL
    for (int j = (warp_index() / warps_down * kAcross + lane_index() / kDown) * kSize;
         j < matrix.cols; j += warps_across * kAcross * kSize) {
      LADNN_UNROLL_BY_FOUR
      for (int i = first & (height - 1); i < matrix.rows; i += height) f(i, j, &matrix(i, j));
    }
    return true;
  }

  /// Reads the packs `from(0)`, `from(1)` and so on, and writes their transpose through `to`.
  template <class From, class To>
  static LADNN_DEVICE void turn(From from, To to) {
    Pack<T> packs[kSize];
    for_each_item(0, [&](int i, int /*item*/) { packs[i] = from(i); });
    for_each_item(0, [&](int j, int /*item*/) {
      Pack<T> turned;
      for_each_item(0, [&](int i, int /*item*/) { turned.items[i] = packs[i].items[j]; });
      to(j, turned);
    });
  }

  /// Starts to bring the columns of `from` into the lines, from row `top`.
  LADNN_DEVICE void fetch(Window<const T> from, int top) const {
    const bool done = for_each_square(from, [&](int i, int j, const T* corner) {
      turn([&](int r) { return *as_pack(corner + r * from.row_stride); },
           [&](int c, Pack<T> column) { *as_pack(lines[j + c] + top + i) = column; });
    });
    if (done) return;
    for_each_in_lines(
        from, [&](int i, int j, const T& entry) { copy_async(lines[j] + top + i, &entry); });
  }

  /// As `for_each_entry`, but a warp takes a few rows of a sector's width at a time from a
  /// row-major matrix, which spreads it over the banks.
  template <class U, class F>
  static LADNN_DEVICE void for_each_in_lines(Window<U> matrix, F f) {
    if (matrix.is_column_major()) return for_each_entry(matrix, f);
    constexpr int kAcross = 8;
    const int first = thread_index() / kAcross, rows_at_once = thread_count() / kAcross;
    const int64_t step = rows_at_once * matrix.row_stride;
    LADNN_NO_UNROLL
    for (int j = thread_index() % kAcross; j < matrix.cols; j += kAcross) {
      U* entry = matrix.data + (first * matrix.row_stride + j * matrix.col_stride);
      LADNN_UNROLL_BY_FOUR
      for (int i = first; i < matrix.rows; i += rows_at_once, entry += step) f(i, j, *entry);
    }
  }

  LADNN_DEVICE void fetch_reflectors(Window<const T> v, Window<const T> tau, int first, int count,
                                     lanes::Screen<R>* screen) {
    const int top = band_of(first) * shape_.band_height();
    const Window<const T> used = v.block(top, first, v.rows, count);
    const int clear = first + count;
    for_each_in_lines(used.block(0, 0, clear - top, count), [&](int i, int j, const T& entry) {
      if (top + i == first + j) {
        lines[j][top + i] = lanes::constant<T>(1);
      } else {
        copy_async(lines[j] + top + i, &entry, top + i > first + j);
      }
    });
    for_each_in_lines(v.block(clear, first, v.rows, count), [&](int i, int j, const T& entry) {
      copy_async(lines[j] + clear + i, &entry);
    });
    for (int k = thread_index(); k < count; k += thread_count()) {
      notes[k].tau = lanes::conj_if(tau.conjugate, tau(0, first + k));
      if (screen) screen->add(notes[k].tau);
    }
    await_copies();
    if (screen || (lanes::kIsComplex<T> && v.conjugate)) {
      sync_block();
      for_each_in_lines(used, [&](int i, int j, const T& /*entry*/) {
        T& held = lines[j][top + i];
        if (screen) screen->add(held);
        if constexpr (lanes::kIsComplex<T>) held = lanes::conj_if(v.conjugate, held);
      });
    }
    sync_block();
  }

  const Shape shape_;
  int log_depth_, bands_, last_pack_, first_column_ = 0, turn_ = 0;
  T v_[kRows] = {};
};

}  // namespace ladnn::cuda::blocked
