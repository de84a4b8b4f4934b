#include "harness/suite.h"

#include <gtest/gtest.h>

#include "harness/verdict.h"
#include "naive/lapack_api.h"

namespace ladnn::test {
namespace {

struct Registration {
  std::string suite, name;
  Scope scope;
  TestBody body;
  const char* file;
  int line;
};

std::vector<Registration>& registrations() {
  static std::vector<Registration> all;
  return all;
}

thread_local std::string context;

struct Tally {
  size_t run = 0;
  std::vector<std::string> not_run;
} tally;

bool cuda_is_required() {
  const char* setting = std::getenv("LADNN_REQUIRE_CUDA");
  return setting && std::string_view(setting) == "1";
}

class BackendTest : public ::testing::Test {
 public:
  BackendTest(const Registration& test, HandleType type, DType dtype)
      : test_(test), type_(type), dtype_(dtype) {}

  void TestBody() override {
    if (!Handle::is_available(type_)) {
      ASSERT_FALSE(cuda_is_required()) << "LADNN_REQUIRE_CUDA is 1, but CUDA is not available";
      GTEST_SKIP() << "CUDA is not available";
    }
    tally = {};
    test_.body({Device::shared(type_), dtype_});
    if (tally.not_run.empty()) return;
    const std::string note =
        text(tally.not_run.size(), " problems have no algorithm to test here, such as ",
             tally.not_run.front());
    if (tally.run == 0) GTEST_SKIP() << note;
    std::cout << "[ NOT RUN  ] " << note << '\n';
  }

 private:
  const Registration& test_;
  HandleType type_;
  DType dtype_;
};

void instantiate(const Registration& test, HandleType type, DType dtype) {
  std::string name = text(test.name, "/", to_string(type));
  if (test.scope == Scope::EveryType) name += text("/", to_string(dtype));
  ::testing::RegisterTest(
      test.suite.c_str(), name.c_str(), nullptr, nullptr, test.file, test.line,
      [&test, type, dtype]() -> ::testing::Test* { return new BackendTest(test, type, dtype); });
}

}  // namespace

bool register_test(const std::string& suite, const std::string& name, Scope scope,
                   const TestBody& body, const char* file, int line) {
  registrations().push_back({suite, name, scope, body, file, line});
  return true;
}

void instantiate_tests() {
  for (const Registration& test : registrations()) {
    for (const HandleType type : {HandleType::NAIVE, HandleType::CPU, HandleType::CUDA}) {
      if (type != HandleType::CUDA && (gpu::is_emulated() || test.scope == Scope::Cuda)) continue;
      if (type == HandleType::CUDA && test.scope == Scope::Host) continue;
      instantiate(test, type, DType::Float32);
      if (test.scope != Scope::EveryType) continue;
      for (const DType dtype : {DType::Float64, DType::Complex64, DType::Complex128}) {
        instantiate(test, type, dtype);
      }
    }
  }
}

Context::Context(const std::string& text) : previous_length_(context.size()) {
  context += text + ": ";
}

Context::~Context() { context.resize(previous_length_); }

void report_failure(const std::string& fault, const char* file, int line) {
  ADD_FAILURE_AT(file, line) << context << fault;
}

void note_problem(const std::string& problem, bool was_run) {
  if (was_run) {
    ++tally.run;
  } else {
    tally.not_run.push_back(problem);
  }
}

void skip(const std::string& reason) { GTEST_SKIP() << reason; }

void expect_near(const Matrix& got, const Matrix& wanted, Real bound, const char* file, int line) {
  if (got.rows() != wanted.rows() || got.cols() != wanted.cols()) {
    return report_failure(text("got a matrix of ", got.rows(), " x ", got.cols(), ", not ",
                               wanted.rows(), " x ", wanted.cols()),
                          file, line);
  }
  for (int64_t i = 0; i < got.rows(); ++i) {
    for (int64_t j = 0; j < got.cols(); ++j) {
      if (got(i, j) == wanted(i, j) || modulus(got(i, j) - wanted(i, j)) <= bound) continue;
      return report_failure(text(std::setprecision(17), "entry (", i, ",", j, ") is ", got(i, j),
                                 ", not within ", bound, " of ", wanted(i, j)),
                            file, line);
    }
  }
}

void expect_equal(int64_t got, int64_t wanted, const char* file, int line) {
  if (got != wanted) report_failure(text("got ", got, ", not ", wanted), file, line);
}

void expect_error(const std::function<void()>& call, const std::vector<std::string>& parts,
                  const char* file, int line) {
  try {
    call();
    report_failure("no error was thrown", file, line);
  } catch (const Error& error) {
    for (const std::string& part : parts) {
      if (std::string_view(error.what()).find(part) != std::string::npos) continue;
      report_failure(text("\"", part, "\" is missing from: ", error.what()), file, line);
    }
  }
}

}  // namespace ladnn::test

// Settings:
//   LADNN_REQUIRE_CUDA=1        tests that need a GPU fail without one, rather than skip
//   LADNN_TEST_DATA=folder      real matrices, as Matrix Market files
//   LADNN_TEST_ALGORITHMS=a,b   the Checker runs only the algorithms with these names
int main(int argc, char** argv) {
  LADNN_LAPACK(openblas_set_num_threads)(1);  // shards are the parallelism
  ::testing::InitGoogleTest(&argc, argv);
  ladnn::test::instantiate_tests();
  return RUN_ALL_TESTS();
}
