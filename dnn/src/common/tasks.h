// Each operator's problem with its `Param` folded into views, so that a kernel needs one variant:
// an upper triangle is the lower one of the adjoint, a wide SVD is a tall one, and so on.
#pragma once

#include <cmath>
#include <limits>

#include "common/half.h"
#include "ladnn/ladnn.h"

namespace ladnn {

/// The part of a matrix that is read.
struct Part {
  bool below = true, diagonal = true, above = true;

  LADNN_PORTABLE Part transposed() const { return {above, diagonal, below}; }
  LADNN_PORTABLE bool contains(int64_t row, int64_t col) const {
    if (row == col) return diagonal;
    return row > col ? below : above;
  }
  bool operator==(const Part&) const = default;
  static LADNN_PORTABLE Part lower() { return {true, true, false}; }
  static LADNN_PORTABLE Part upper() { return {false, true, true}; }
  static LADNN_PORTABLE Part strictly_lower() { return {true, false, false}; }
};

/// Reads and fills the lower triangle.
template <class T>
struct CholeskyTask {
  Matrices<const T> src;
  Matrices<T> dst;
};

template <class T>
struct LUTask {
  Matrices<const T> src;
  Matrices<T> lu;
  Matrices<int32_t> pivots;
};

/// With a `logabsdet`, `value` is the sign; without one, the determinant.
template <class T, class R>
struct DetTask {
  Matrices<const T> src;
  Matrices<T> value;
  Matrices<R> logabsdet;
};

/// Right-hand sides, and where their results go.
template <class T>
struct Columns {
  Matrices<const T> in;
  Matrices<T> out;
  /// The leading columns of the identity stand in for `in`.
  bool identity = false;
};

template <class T>
struct SolveTask {
  Matrices<const T> src;
  Columns<T> columns;
};

enum class Triangle : int8_t { Absent, Unit, Stored };

/// Solves with the lower triangle of `src`, then with the upper one.
template <class T>
struct SubstitutionTask {
  Matrices<const T> src;
  Columns<T> columns;
  Triangle lower = Triangle::Absent, upper = Triangle::Absent;
  /// The upper triangle is the adjoint of the lower, and is not read.
  bool mirrored = false;
  /// Row swaps, if any: made before the solves, or undone after them.
  Matrices<const int32_t> pivots = {};
  bool swaps_last = false;

  LADNN_PORTABLE bool has_diagonal() const {
    return lower == Triangle::Stored || upper == Triangle::Stored;
  }
  LADNN_PORTABLE Part part() const {
    return {lower != Triangle::Absent, has_diagonal(), upper != Triangle::Absent && !mirrored};
  }
};

/// With a `tau`, `r` also holds the reflectors below its diagonal.
template <class T>
struct QRTask {
  Matrices<const T> src;
  Matrices<T> q, r, tau;
};

/// Multiplies from the left by Q or Q^H. `src` has a column for each reflector.
template <class T>
struct ReflectTask {
  Matrices<const T> src, tau;
  Columns<T> columns;
  bool adjoint = false;
};

struct JacobiLimits {
  double tolerance;
  int max_sweeps;
};

/// Reads the lower triangle.
template <class T, class R>
struct EighTask {
  Matrices<const T> src;
  Matrices<R> values;
  Matrices<T> vectors;
  JacobiLimits limits;
  /// The outputs hold the values from this one on, as many as they have room for.
  int first = 0;
};

/// The same for src * v = metric * v * diag(values).
template <class T, class R>
struct GeneralizedEighTask {
  Matrices<const T> src, metric;
  Matrices<R> values;
  Matrices<T> vectors;
  int first = 0;
};

/// src = left * diag(values) * right^H, with no more columns than rows.
template <class T, class R>
struct SVDTask {
  Matrices<const T> src;
  Matrices<R> values;
  Matrices<T> left, right;
  /// Which factor is the caller's u, and so obeys the sign rule.
  bool signs_from_right;
  JacobiLimits limits;
  /// As in `EighTask`.
  int first = 0;
};

/// Reads the lower triangle.
template <class T>
struct HermitianFunctionTask {
  Matrices<const T> src;
  Matrices<T> dst;
  HermitianFunction::Function function;
  /// The floor is -Inf if there is none.
  double exponent, floor;
  /// A negative eigenvalue within this fraction of the largest modulus is rounding error.
  double rounding;
};

/// What takes the place of the singular values.
enum class Weights : int8_t { Ones, Rotation, Reciprocals };

/// With src = left * diag(s) * right^H, of no more columns than rows, multiplies the columns by
/// right * diag(weights) * left^H if `from_left`, and else by left * diag(weights) * right^H.
template <class T, class R>
struct SingularFunctionTask {
  Matrices<const T> src;
  Columns<T> columns;
  Weights weights;
  bool from_left;
  /// The other polar factor: diag(s / weights) between `right` and its adjoint, or `left` and its.
  Matrices<T> hermitian = {};
  bool hermitian_of_left = false;
  /// For `Reciprocals`, which are 0 for the values up to `rcond` times the largest.
  double rcond = 0;
  Matrices<int32_t> rank = {};
  Matrices<R> values = {};
};

/// `Tasks<T, R>::of(problem, tag)` makes an operator's task; R is the real type of T.
template <class T, class R>
struct Tasks {
  template <class Opr>
  using Tag = std::type_identity<Opr>;

  static CholeskyTask<T> of(const Problem& p, Tag<Cholesky> /*opr*/) {
    const Op op = adjoint_if(p.param<Cholesky>().upper);
    return {p.input<T>(0).apply(op), p.output<T>(0).apply(op)};
  }

  static LUTask<T> of(const Problem& p, Tag<LU> /*opr*/) {
    return {p.input<T>(0), p.output<T>(0), p.output<int32_t>(1)};
  }

  static DetTask<T, R> of(const Problem& p, Tag<Det> /*opr*/) {
    return {p.input<T>(0), p.output<T>(0), {}};
  }

  static DetTask<T, R> of(const Problem& p, Tag<SlogDet> /*opr*/) {
    return {p.input<T>(0), p.output<T>(0), p.output<R>(1)};
  }

  static SolveTask<T> of(const Problem& p, Tag<Solve> /*opr*/) {
    return {p.input<T>(0), {p.input<T>(1), p.output<T>(0)}};
  }

  static SolveTask<T> of(const Problem& p, Tag<MatrixInverse> /*opr*/) {
    return {p.input<T>(0), {{}, p.output<T>(0), true}};
  }

  static SubstitutionTask<T> of(const Problem& p, Tag<LUSolve> /*opr*/) {
    const Op op = p.param<LUSolve>().op;
    const bool flipped = op != Op::None;
    return {.src = p.input<T>(0).apply(op),
            .columns = {p.input<T>(2), p.output<T>(0)},
            .lower = flipped ? Triangle::Stored : Triangle::Unit,
            .upper = flipped ? Triangle::Unit : Triangle::Stored,
            .pivots = p.input<int32_t>(1),
            .swaps_last = flipped};
  }

  static SubstitutionTask<T> of(const Problem& p, Tag<TriangularSolve> /*opr*/) {
    const auto& param = p.param<TriangularSolve>();
    const Op side = param.left ? Op::None : Op::Transpose;
    SubstitutionTask<T> task{p.input<T>(0).apply(param.op).apply(side),
                             {p.input<T>(1).apply(side), p.output<T>(0).apply(side)}};
    const bool flipped = (param.op != Op::None) == param.left;
    (param.upper != flipped ? task.upper : task.lower) =
        param.unit_diagonal ? Triangle::Unit : Triangle::Stored;
    return task;
  }

  static SubstitutionTask<T> of(const Problem& p, Tag<CholeskySolve> /*opr*/) {
    return {.src = p.input<T>(0).apply(adjoint_if(p.param<CholeskySolve>().upper)),
            .columns = {p.input<T>(1), p.output<T>(0)},
            .lower = Triangle::Stored,
            .upper = Triangle::Stored,
            .mirrored = true};
  }

  static QRTask<T> of(const Problem& p, Tag<QR> /*opr*/) {
    return {p.input<T>(0), p.output<T>(0), p.output<T>(1), {}};
  }

  static QRTask<T> of(const Problem& p, Tag<Householder> /*opr*/) {
    return {p.input<T>(0), {}, p.output<T>(0), p.output<T>(1)};
  }

  static ReflectTask<T> of(const Problem& p, Tag<HouseholderProduct> /*opr*/) {
    return {reflectors(p), p.input<T>(1), {{}, p.output<T>(0), true}};
  }

  static ReflectTask<T> of(const Problem& p, Tag<HouseholderApply> /*opr*/) {
    const auto& param = p.param<HouseholderApply>();
    // c * Q = (Q^H * c^H)^H, and Q^T * c = conj(Q^H * conj(c)).
    const auto view = [&](auto matrices) {
      matrices = matrices.apply(adjoint_if(!param.left));
      return param.op == Op::Transpose ? matrices.conjugated() : matrices;
    };
    return {reflectors(p),
            p.input<T>(1),
            {view(p.input<T>(2)), view(p.output<T>(0))},
            (param.op != Op::None) == param.left};
  }

  static EighTask<T, R> of(const Problem& p, Tag<Eigh> /*opr*/) {
    const auto& param = p.param<Eigh>();
    return {p.input<T>(0).apply(adjoint_if(param.upper)),
            p.output<R>(0),
            p.output<T>(1),
            {param.tolerance, param.max_sweeps},
            first_of(param.subset_by_index)};
  }

  static GeneralizedEighTask<T, R> of(const Problem& p, Tag<GeneralizedEigh> /*opr*/) {
    const auto& param = p.param<GeneralizedEigh>();
    const Op op = adjoint_if(param.upper);
    return {p.input<T>(0).apply(op), p.input<T>(1).apply(op), p.output<R>(0), p.output<T>(1),
            first_of(param.subset_by_index)};
  }

  static SVDTask<T, R> of(const Problem& p, Tag<SVD> /*opr*/) {
    const auto& param = p.param<SVD>();
    const bool wide = p.rows() < p.cols();
    const Matrices<T> u = p.output<T>(0), v = p.output<T>(2).adjoint();
    return {p.input<T>(0).apply(adjoint_if(wide)),
            p.output<R>(1),
            wide ? v : u,
            wide ? u : v,
            wide,
            {param.tolerance, param.max_sweeps},
            first_of(param.subset_by_index)};
  }

  static HermitianFunctionTask<T> of(const Problem& p, Tag<HermitianFunction> /*opr*/) {
    const auto& param = p.param<HermitianFunction>();
    const auto n = static_cast<double>(p.rows());
    const double stored = p.storage == Storage::Native ? 0 : HalfFormat{p.storage}.roundoff();
    return {p.input<T>(0).apply(adjoint_if(param.upper)),
            p.output<T>(0),
            param.function,
            param.exponent,
            param.floor.value_or(-HUGE_VAL),
            (n + 16) * kEpsilon + std::sqrt(n) * stored};
  }

  static SingularFunctionTask<T, R> of(const Problem& p, Tag<Polar> /*opr*/) {
    const auto& param = p.param<Polar>();
    const bool wide = p.rows() < p.cols();
    return {.src = p.input<T>(0).apply(adjoint_if(wide)),
            .columns = {{}, p.output<T>(0), true},
            .weights = param.nearest_rotation ? Weights::Rotation : Weights::Ones,
            .from_left = wide,
            .hermitian = p.output<T>(1),
            .hermitian_of_left = param.left != wide};
  }

  static SingularFunctionTask<T, R> of(const Problem& p, Tag<PseudoInverse> /*opr*/) {
    return inversion(p, {{}, p.output<T>(0), true}, p.param<PseudoInverse>().rcond, {});
  }

  static SingularFunctionTask<T, R> of(const Problem& p, Tag<LeastSquares> /*opr*/) {
    return inversion(p, {p.input<T>(1), p.output<T>(0)}, p.param<LeastSquares>().rcond,
                     p.output<R>(2));
  }

 private:
  static constexpr double kEpsilon = std::numeric_limits<R>::epsilon();

  static int first_of(std::optional<IndexRange> subset) {
    return subset ? static_cast<int>(subset->first) : 0;
  }

  static SingularFunctionTask<T, R> inversion(const Problem& p, const Columns<T>& columns,
                                              std::optional<double> rcond,
                                              const Matrices<R>& values) {
    const bool wide = p.rows() < p.cols();
    return {.src = p.input<T>(0).apply(adjoint_if(wide)),
            .columns = columns,
            .weights = Weights::Reciprocals,
            .from_left = !wide,
            .rcond = std::min(rcond.value_or(static_cast<double>(p.max_side()) * kEpsilon), 1.0),
            .rank = p.output<int32_t>(1),
            .values = values};
  }

  static Op adjoint_if(bool flag) { return flag ? Op::Adjoint : Op::None; }

  static Matrices<const T> reflectors(const Problem& p) {
    Matrices<const T> used = p.input<T>(0);
    used.cols = p.input<T>(1).cols;
    return used;
  }
};

}  // namespace ladnn
