// The singular values of a batch of matrices. With HandleType::CUDA and device pointers, the calls
// are the same.
#include <ladnn/ladnn.h>

#include <cstdio>
#include <vector>

int main() try {
  using namespace ladnn;
  auto handle = Handle::make(HandleType::CPU);
  auto svd = handle->create_operator<SVD>();

  // Plan from layouts alone: two matrices of 3 x 2.
  TensorLayout src({2, 3, 2}, DType::Float32), u, s, vt, info;
  svd->deduce_layout(src, u, s, vt, info);
  const size_t bytes = svd->get_workspace_in_bytes(src, u, s, vt, info);

  // All memory is the caller's.
  const std::vector<float> a = {3, 0, 0, 4, 0, 0, /* and */ 1, 2, 3, 4, 5, 6};
  std::vector<float> u_data(u.total_nr_elems()), s_data(s.total_nr_elems());
  std::vector<float> vt_data(vt.total_nr_elems());
  std::vector<int32_t> info_data(info.total_nr_elems());
  std::vector<std::byte> scratch(bytes);
  svd->exec({a.data(), src}, {u_data.data(), u}, {s_data.data(), s}, {vt_data.data(), vt},
            {info_data.data(), info}, Workspace{scratch.data(), bytes});

  for (size_t i = 0; i < info_data.size(); ++i) {
    std::printf("s = (%.4f, %.4f), info = %d\n", s_data[2 * i], s_data[2 * i + 1], info_data[i]);
  }
} catch (const ladnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
