# The CPU backend's rivals.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)
target_sources(ladnn_bench PRIVATE host/lapack_routes.cpp host/platform.cpp host/routes.cpp)
target_link_libraries(ladnn_bench PRIVATE ladnn_lapack OpenMP::OpenMP_CXX)

# Eigen is slow to compile, so the default is only the commonest side.
set(LADNN_EIGEN_SIDES 3 CACHE STRING "Sides at which the benchmark races Eigen; -1 for dynamic")
set(LADNN_EIGEN_ARCH native CACHE STRING "The -march of the benchmark's Eigen")
foreach(side IN LISTS LADNN_EIGEN_SIDES)
  add_library(ladnn_eigen_${side} OBJECT host/eigen_routes.cpp)
  target_compile_definitions(ladnn_eigen_${side} PRIVATE LADNN_EIGEN_SIDE=${side})
  # GCC 12 warns about its own AVX-512 header.
  target_compile_options(ladnn_eigen_${side} PRIVATE -march=${LADNN_EIGEN_ARCH} -fno-math-errno
                         -Wno-uninitialized -Wno-maybe-uninitialized)
  target_include_directories(ladnn_eigen_${side} PRIVATE .)
  target_link_libraries(ladnn_eigen_${side} PRIVATE ladnn_internal Eigen3::Eigen)
  target_link_libraries(ladnn_bench PRIVATE ladnn_eigen_${side})
endforeach()
