#include "support/generator.h"

#include <algorithm>

#include "support/factor.h"
#include "support/random.h"

namespace ladnn::test {
namespace {

constexpr Real kNaN = std::numeric_limits<Real>::quiet_NaN();
constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

// Turns zero matrices of the right sizes into the inputs for one position of the batch.
class InputMaker {
 public:
  InputMaker(const Operation& operation, DType dtype, Kind kind, uint64_t seed,
             std::vector<Matrix> blank)
      : operation_(operation), dtype_(dtype), kind_(kind), random_(seed), in_(std::move(blank)) {}

  std::vector<Matrix> make() && {
    if (operation_.is<GeneralizedEigh>()) {
      make_pencil();
    } else {
      if (in_.size() > 1 && !operation_.is<HouseholderProduct>()) make_last();
      make_first();
    }
    if (kind_ == Kind::NonFiniteFirst) spoil(0);
    if (kind_ == Kind::NonFiniteLast) spoil(in_.size() - 1);
    return std::move(in_);
  }

 private:
  Matrix like(const Matrix& blank, Kind kind, Structure structure = Structure::General) {
    return generate_matrix(kind, structure, blank.rows(), blank.cols(), dtype_, random_.next());
  }

  // Half of an extreme kind's exponent. Right-hand sides take it, so that solutions stay in range.
  Real half_scale() const {
    if (kind_ == Kind::NearOverflow) return std::sqrt(limits_of(dtype_).huge);
    return kind_ == Kind::NearUnderflow ? std::sqrt(limits_of(dtype_).tiny) : 1;
  }

  void make_last() {
    in_.back() = operation_.is<HouseholderApply>()
                     ? like(in_.back(), kind_)
                     : half_scale() * like(in_.back(), Kind::Gaussian);
  }

  // The kind goes to a, to b or to both.
  void make_pencil() {
    const int64_t plain = kind_ == Kind::Indefinite ? 0 : random_.below(3);
    in_[0] = like(in_[0], plain == 0 ? Kind::Gaussian : kind_, Structure::Hermitian);
    in_[1] = like(in_[1], plain == 1 ? Kind::Gaussian : kind_, Structure::PositiveDefinite);
  }

  Structure structure() const {
    if (operation_.is<HermitianFunction>()) {
      using Function = HermitianFunction::Function;
      const auto& param = operation_.param<HermitianFunction>();
      const bool whole = param.function == Function::Power && std::fmod(param.exponent, 1) == 0;
      const bool any_sign = whole || param.function == Function::Exp || param.floor;
      return any_sign ? Structure::Hermitian : Structure::PositiveDefinite;
    }
    if (operation_.is<Cholesky>()) return Structure::PositiveDefinite;
    return operation_.is<Eigh>() ? Structure::Hermitian : Structure::General;
  }

  void make_first() {
    Matrix& a = in_[0];
    a = like(a, kind_, structure());
    if (operation_.is<LUSolve>()) {
      PackedLU factors = factor_lu(a);
      a = std::move(factors.lu);
      in_[1] = std::move(factors.pivots);
    } else if (operation_.is<HouseholderProduct, HouseholderApply>()) {
      PackedQR factors = factor_qr(a);
      a = std::move(factors.reflectors);
      in_[1] = factors.tau.leading(1, in_[1].cols());
    } else if (operation_.is<CholeskySolve>()) {
      a = 1 / half_scale() * triangular(a, operation_.param<CholeskySolve>().upper, false);
    } else if (operation_.is<TriangularSolve>()) {
      const auto& param = operation_.param<TriangularSolve>();
      a = triangular(a, param.upper, param.unit_diagonal);
    }
  }

  // A triangular factor of `a`: a random triangle's condition number would be exponential in n.
  Matrix triangular(const Matrix& a, bool upper, bool unit) {
    Matrix r = unit ? factor_lu(a).lower().adjoint() : factor_qr(a).reflectors.triangle(true);
    for (int64_t i = 0; !unit && i < r.rows(); ++i) {
      const Scalar phase = random_.phase(dtype_);
      for (int64_t j = i; j < r.cols(); ++j) r(i, j) *= phase;
    }
    return upper ? r : r.adjoint();
  }

  // Makes one real or imaginary part that is read NaN or Inf, if the input has any such part.
  void spoil(size_t input) {
    std::vector<Matrix> marked = in_;
    overwrite_unread(operation_, marked, kNaN);
    std::vector<Real*> parts;
    for (size_t i = 0; i < in_[input].values().size(); ++i) {
      auto* own = reinterpret_cast<Real*>(&in_[input].values()[i]);
      const Scalar mark = marked[input].values()[i];
      if (!std::isnan(mark.real())) parts.push_back(own);
      if (!std::isnan(mark.imag()) && is_complex(dtype_)) parts.push_back(own + 1);
    }
    if (parts.empty()) return;
    const Real value = std::array{kNaN, kInfinity, -kInfinity}[random_.below(3)];
    *parts[random_.below(std::ssize(parts))] = value;
  }

  const Operation& operation_;
  DType dtype_;
  Kind kind_;
  Random random_;
  std::vector<Matrix> in_;
};

}  // namespace

HostTensors Generator::inputs(const Operation& operation,
                              std::span<const TensorLayout> layouts) const {
  HostTensors tensors;
  std::vector<Matrix> blank;
  std::vector<int> ranks;
  int64_t count = 0;
  for (const TensorLayout& layout : layouts) {
    const auto rank = static_cast<int>(operation.signature().inputs[ranks.size()].axes.size());
    ranks.push_back(rank);
    tensors.emplace_back(layout);
    blank.emplace_back(rank == 2 ? layout.shape[layout.ndim - 2] : 1,
                       layout.shape[layout.ndim - 1]);
    count = std::max(count, batch_size(layout, rank));
  }
  // Backwards, so that a batch axis of stride 0 is left holding its first matrix.
  for (int64_t index = count - 1; index >= 0; --index) {
    std::vector<Matrix> item =
        InputMaker(operation, layouts[0].dtype, kind_at(kind, index), (seed << 32) + index, blank)
            .make();
    if (poison_unread) overwrite_unread(operation, item, kNaN);
    for (size_t i = 0; i < item.size(); ++i) {
      if (index >= batch_size(layouts[i], ranks[i])) continue;
      write_matrix(tensors[i].view(), ranks[i], index, item[i]);
    }
  }
  return tensors;
}

std::vector<TensorLayout> input_layouts(const Operation& operation, DType dtype, IndexList batch,
                                        int64_t m, int64_t n, int64_t r) {
  const Signature& signature = operation.signature();
  if (signature.inputs[0].axes == "nn") n = m;
  constexpr std::string_view kAxes = "mnrk";
  const std::array sizes{m, n, r, std::min(m, n)};
  std::vector<TensorLayout> layouts;
  for (const Argument& input : signature.inputs) {
    std::vector<int64_t> shape(batch.begin(), batch.end());
    for (const char axis : input.axes) shape.push_back(sizes.at(kAxes.find(axis)));
    layouts.emplace_back(shape, input.element == Element::Int32 ? DType::Int32 : dtype);
  }
  return layouts;
}

}  // namespace ladnn::test
