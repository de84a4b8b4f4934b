// Registers a test once for each backend and type, as `Suite.Name/BACKEND/Type`, and reports
// faults. It hides GoogleTest, whose header is most of a short file's compile time.
#pragma once

#include "harness/device.h"
#include "support/matrix.h"

namespace ladnn::test {

struct Target {
  Device& device;
  DType dtype;
};

using TestBody = std::function<void(const Target&)>;

/// What a test runs on. The emulated program runs only CUDA.
enum class Scope {
  EveryType,  ///< every backend, in all four types
  Float32,    ///< every backend
  Host,       ///< NAIVE and CPU, in Float32
  Cuda,       ///< Float32
};

/// For calling before `main`; returns a value only so that it can initialise a constant.
bool register_test(const std::string& suite, const std::string& name, Scope scope,
                   const TestBody& body, const char* file = __builtin_FILE(),
                   int line = __builtin_LINE());
/// Hands all of those to GoogleTest.
void instantiate_tests();

/// Defines a test whose body sees `const Target& target`.
#define LADNN_TEST(scope, suite, name)                                   \
  void test_##suite##_##name(const Target& target);                      \
  [[maybe_unused]] const bool kRegistered##suite##name =                 \
      register_test(#suite, #name, Scope::scope, test_##suite##_##name); \
  void test_##suite##_##name([[maybe_unused]] const Target& target)

/// While it lives, failures on this thread start with its text.
class Context {
 public:
  explicit Context(const std::string& text);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

 private:
  size_t previous_length_;
};

void report_failure(const std::string& fault, const char* file = __builtin_FILE(),
                    int line = __builtin_LINE());
/// The problems that were not run are listed after the test, which is skipped if none was run.
void note_problem(const std::string& problem, bool was_run);
/// Marks the test as skipped; the caller then returns.
void skip(const std::string& reason);

/// No entry may be further than `bound` from the wanted one. Equal infinities pass.
void expect_near(const Matrix& got, const Matrix& wanted, Real bound,
                 const char* file = __builtin_FILE(), int line = __builtin_LINE());
void expect_equal(int64_t got, int64_t wanted, const char* file = __builtin_FILE(),
                  int line = __builtin_LINE());
/// `call` must throw an `Error` whose message holds every one of `parts`.
void expect_error(const std::function<void()>& call, const std::vector<std::string>& parts,
                  const char* file = __builtin_FILE(), int line = __builtin_LINE());

#define LADNN_EXPECT(condition) \
  ((condition) ? void() : ::ladnn::test::report_failure("expected " #condition))

}  // namespace ladnn::test
