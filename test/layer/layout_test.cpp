#include "harness/suite.h"
#include "ladnn/ladnn.h"

namespace ladnn::test {
namespace {

constexpr DType kFloat = DType::Float32;

LADNN_TEST(Host, Layout, ContiguousByDefault) {
  const TensorLayout layout({8, 3, 4}, kFloat), scalar({}, DType::Complex128);
  LADNN_EXPECT(layout == TensorLayout({8, 3, 4}, {12, 4, 1}, kFloat) && layout.is_contiguous());
  LADNN_EXPECT(layout.to_string() == "{8,3,4} Float32");
  expect_equal(layout.total_nr_elems(), 96);
  expect_equal(scalar.total_nr_elems(), 1);
  expect_equal(scalar.span().dist_byte(), 16);
  LADNN_EXPECT(TensorLayout({1, 4}, {99, 1}, kFloat).is_contiguous());
  LADNN_EXPECT(!TensorLayout({2, 4}, {8, 1}, kFloat).is_contiguous());
}

LADNN_TEST(Host, Layout, SpanCoversNegativeStrides) {
  const TensorLayout::Span span = TensorLayout({3, 4}, {-8, 2}, kFloat).span();
  expect_equal(span.low_elem, -16);
  expect_equal(span.high_elem, 7);
  expect_equal(span.dist_byte(), 92);
  expect_equal(TensorLayout({3, 0}, kFloat).span().dist_byte(), 0);
}

LADNN_TEST(Host, Layout, BroadcastAndDimshuffle) {
  const TensorLayout layout({3, 1, 4}, kFloat);
  LADNN_EXPECT(layout.broadcast({2, 3, 5, 4}) == TensorLayout({2, 3, 5, 4}, {0, 4, 0, 1}, kFloat));
  LADNN_EXPECT(layout.dimshuffle({2, 0, 1}).to_string() == "{4,3,1} stride {1,4,4} Float32");
  expect_error([&] { layout.broadcast({2, 1, 4}); }, {"cannot broadcast", "{2,1,4}"});
  expect_error([&] { layout.broadcast({4}); }, {"cannot broadcast"});
  expect_error([&] { layout.dimshuffle({0, 0, 1}); }, {"each axis", "{0,0,1}"});
}

LADNN_TEST(Host, Layout, RefusesWhatCannotExist) {
  constexpr int64_t kLarge = int64_t{1} << 31;
  expect_error([] { return TensorLayout({2, -1}, kFloat); }, {"negative"});
  expect_error([] { return TensorLayout({1, 1, 1, 1, 1, 1, 1, 1, 1}, kFloat); }, {"at most 8"});
  expect_error([] { return TensorLayout({2, 2}, {1}, kFloat); }, {"stride"});
  expect_error([] { return TensorLayout({kLarge, kLarge}, kFloat); }, {"overflow"});
  expect_error([] { return TensorLayout({3}, {INT64_MIN}, kFloat); }, {"overflow"});
}

LADNN_TEST(Host, Signature, PrintsItsRule) {
  LADNN_EXPECT(SVD::signature({}).to_string() == "(m,n) -> (m,k),(k),(k,n),() with k = min(m,n)");
  LADNN_EXPECT(Eigh::signature({.compute_v = false}).to_string() == "(n,n) -> (n),-,()");
  LADNN_EXPECT(HouseholderProduct::signature({}).to_string() ==
               "(m,n),(k) -> (m,n),() with m >= n, n >= k");
}

LADNN_TEST(Host, Signature, DeducesWithoutAHandle) {
  constexpr DType kComplex = DType::Complex128;
  const TensorLayout src({7, 5, 3}, kComplex);
  TensorLayout u, s, vt, info;
  SVD::deduce_layout({.full_matrices = true}, src, u, s, vt, info);
  LADNN_EXPECT(u == TensorLayout({7, 5, 5}, kComplex) && vt == TensorLayout({7, 3, 3}, kComplex));
  LADNN_EXPECT(s == TensorLayout({7, 3}, DType::Float64) &&
               info == TensorLayout({7}, DType::Int32));
  QR::deduce_layout({QR::Mode::R}, src, u, vt, info);
  LADNN_EXPECT(u == TensorLayout({0}, kComplex) && vt == TensorLayout({7, 3, 3}, kComplex));
  Solve::deduce_layout({}, {{4, 1, 3, 3}, kFloat}, {{6, 3, 2}, kFloat}, u, info);
  LADNN_EXPECT(u == TensorLayout({4, 6, 3, 2}, kFloat) &&
               info == TensorLayout({4, 6}, DType::Int32));
  MatrixAdd::deduce_layout({.op_a = Op::Transpose}, {{2, 3}, kFloat}, {{3, 2}, kFloat}, u);
  LADNN_EXPECT(u == TensorLayout({3, 2}, kFloat));
}

}  // namespace
}  // namespace ladnn::test
