#include "options.h"

#include <charconv>

#include "common/check.h"
#include "selection.h"
#include "subjects.h"

namespace ladnn::bench {

const char* const kUsage = R"(usage: ladnn_bench GROUP [and GROUP]... [OPTION]...

A group is every combination of its comma lists that means something to an operator:
  --op=         cholesky, det, slogdet, lu, solve, inverse, qr, eigh, svd, lu_solve,
                triangular_solve, cholesky_solve, householder, householder_product,
                householder_apply, matrix_add, hermitian_function, generalized_eigh, polar,
                least_squares, pseudo_inverse, or all (the default)
  --type=       f32 (the default), f64, c64, c128, f16, bf16, or all
  --n=          sizes such as 8, 60x3 or 1..32; by default 4,16,32
  --batch=      by default about 2^24 elements on a GPU and 2^18 on the host
  --rhs=        right-hand sides: a number (by default 1), or n
  --variant=    default, values, full, r-only, upper, right, transpose, adjoint, unit,
                broadcast, subset (the largest eighth), log, exp, power (of -1/2), rotation,
                left, u-only; join several with +
  --input=      gaussian (the default), rank-deficient, clustered
  --layout=     row-major (the default), transposed, strided
  --backend=    cuda, cpu, naive; by default cuda if it is built
  --algorithm=  a name to pin, or default
  --no-rivals   time only ladnn, and judge by recorded times where there are any
With one of these, a group selects other cells:
  --targets     the cells that have a target; --n, --batch and --rhs filter them
  --cliffs      sizes between targets, against the next larger one; --batch=1 for lone matrices
  --overhead    the host's time in a small exec, above that of launching an empty kernel
  --sweep=N     N random problems over --op and --type, which is here f32,f64,c64,c128 by
                default; --seed=1 picks them

Options for the whole run:
  --csv=FILE       also write the results there
  --repetitions=7  the most timed runs of each side; slow work gets fewer
  --info-only      check each info, but no error ratio, which is slow for large matrices
  --timeout=120    the seconds after which a cell counts as failed
  --benchmark_*    Google Benchmark's own, such as --benchmark_out=FILE

The exit status is 1 if a cell failed, else 2 if one fell short, else 0.
)";

namespace {

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.push_back(text);
  return parts;
}

/// One argument of the form `--name=a,b,c`.
struct Flag {
  std::string_view name, value;

  explicit Flag(std::string_view argument) : name(argument.substr(0, argument.find('='))) {
    value = argument.substr(std::min(name.size() + 1, argument.size()));
  }

  int positive(std::string_view word) const {
    int number = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    if (error != std::errc{} || end != word.end() || number < 1) {
      fail(name, " must have numbers from 1 to 2^31 - 1, got \"", word, "\"");
    }
    return number;
  }

  size_t index_in(std::span<const char* const> names, std::string_view word) const {
    std::string known;
    for (size_t i = 0; i < names.size(); ++i) {
      if (word == names[i]) return i;
      known.append(names[i]).append(", ");
    }
    fail(name, " must be one of ", known, "got \"", word, "\"");
  }

  template <class Parse>
  auto each(Parse parse) const {
    std::vector<decltype(parse(value))> items;
    for (const std::string_view word : split(value, ",")) items.push_back(parse(word));
    return items;
  }

  template <class Enum>
  std::vector<Enum> choices(std::span<const char* const> names) const {
    if (value != "all") {
      return each([&](std::string_view word) { return static_cast<Enum>(index_in(names, word)); });
    }
    std::vector<Enum> all(names.size());
    for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Enum>(i);
    return all;
  }

  std::vector<Selection::Shape> shapes() const {
    constexpr int64_t kLongestRange = 65536;
    std::vector<Selection::Shape> shapes;
    for (const std::string_view word : split(value, ",")) {
      if (const auto sides = split(word, "x"); sides.size() == 2) {
        shapes.push_back({positive(sides[0]), positive(sides[1])});
      } else if (const auto ends = split(word, ".."); ends.size() == 2) {
        const int64_t first = positive(ends[0]), last = positive(ends[1]);
        if (last < first || last - first >= kLongestRange) {
          fail(name, " must have rising ranges of at most ", kLongestRange, " sizes, got ", word);
        }
        for (int64_t n = first; n <= last; ++n) shapes.push_back({n, n});
      } else {
        shapes.push_back({positive(word), positive(word)});
      }
    }
    return shapes;
  }

  std::vector<unsigned> variants() const {
    return each([&](std::string_view word) {
      unsigned bits = 0;
      for (const std::string_view part : split(word, "+")) {
        if (part != "default") bits |= 1U << index_in(kVariantNames, part);
      }
      return bits;
    });
  }
};

bool apply_switch(std::string_view argument, Selection& group) {
  if (argument == "--no-rivals") {
    group.races_rivals = false;
  } else if (argument == "--targets") {
    group.mode = Selection::Mode::Targets;
  } else if (argument == "--cliffs") {
    group.mode = Selection::Mode::Cliffs;
  } else if (argument == "--overhead") {
    group.mode = Selection::Mode::Overhead;
  } else {
    return false;
  }
  return true;
}

bool apply_list(const Flag& flag, Selection& group) {
  using Word = std::string_view;
  if (flag.name == "--op") {
    group.subjects.clear();
    if (flag.value != "all") group.subjects = flag.each([](Word w) { return &find_subject(w); });
  } else if (flag.name == "--type") {
    group.dtypes.clear();
    for (const size_t i : flag.choices<size_t>(kTypeNames)) group.dtypes.push_back(kTypes.at(i));
  } else if (flag.name == "--n") {
    group.shapes = flag.shapes();
  } else if (flag.name == "--batch") {
    group.batches = flag.each([&](Word w) -> int64_t { return flag.positive(w); });
  } else if (flag.name == "--rhs") {
    group.rhs =
        flag.each([&](Word w) { return w == "n" ? Selection::kAsManyAsRows : flag.positive(w); });
  } else if (flag.name == "--variant") {
    group.variants = flag.variants();
  } else if (flag.name == "--input") {
    group.spectra = flag.choices<Spectrum>(kSpectrumNames);
  } else if (flag.name == "--layout") {
    group.storages = flag.choices<Storage>(kStorageNames);
  } else if (flag.name == "--backend") {
    group.backends = flag.choices<HandleType>(kBackendNames);
  } else if (flag.name == "--sweep") {
    group.mode = Selection::Mode::Sweep;
    group.draws = flag.positive(flag.value);
  } else if (flag.name == "--seed") {
    group.seed = flag.positive(flag.value);
  } else if (flag.name == "--algorithm") {
    group.algorithms = flag.each([](Word w) { return std::string(w == "default" ? "" : w); });
  } else {
    return false;
  }
  return true;
}

}  // namespace

Options parse_options(std::span<const std::string_view> arguments) {
  Options options;
  std::vector<Selection> groups(1);
  bool info_only = false;
  for (const std::string_view argument : arguments) {
    const Flag flag(argument);
    if (argument == "and") {
      groups.emplace_back();
    } else if (argument == "--info-only") {
      info_only = true;
    } else if (flag.name == "--csv") {
      if (flag.value.empty()) fail("--csv must name a file");
      options.csv_path = flag.value;
    } else if (flag.name == "--repetitions") {
      options.repetitions = flag.positive(flag.value);
    } else if (flag.name == "--timeout") {
      options.timeout_seconds = flag.positive(flag.value);
    } else if (!apply_switch(argument, groups.back()) && !apply_list(flag, groups.back())) {
      fail("unknown argument \"", argument, "\"; see --help");
    }
  }
  for (Selection& group : groups) {
    if (group.subjects.empty()) {
      for (const Subject& subject : subjects()) group.subjects.push_back(&subject);
    }
    group.append_cells(options.cells);
  }
  for (Cell& cell : options.cells) cell.most_checked = info_only ? 0 : cell.most_checked;
  return options;
}

}  // namespace ladnn::bench
