find_package(benchmark REQUIRED)

# The targets are compiled in, so the program can be copied to another machine.
file(READ targets.csv targets_csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS targets.csv)
configure_file(targets_csv.h.in targets_csv.h @ONLY)

# What needs no device: choosing cells and judging their times.
add_library(ladnn_bench_rules STATIC cell.cpp options.cpp selection.cpp subjects.cpp sweep.cpp
                                     targets.cpp host/table.cpp)
target_include_directories(ladnn_bench_rules PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(ladnn_bench_rules PUBLIC LADNN_WITH_CUDA=$<BOOL:${LADNN_WITH_CUDA}>)
target_link_libraries(ladnn_bench_rules PUBLIC ladnn ladnn_internal ladnn_testing)

add_executable(ladnn_bench main.cpp measure.cpp platform.cpp report.cpp workload.cpp)
target_link_libraries(ladnn_bench PRIVATE ladnn_bench_rules benchmark::benchmark)
set_target_properties(ladnn_bench PROPERTIES BUILD_RPATH $ORIGIN)
include(host/host.cmake)
if(LADNN_WITH_CUDA)
  target_sources(ladnn_bench PRIVATE cuda/kernels.cu cuda/orthogonal_routes.cpp cuda/platform.cpp
                 cuda/solver_routes.cpp cuda/spectral_routes.cpp cuda/vendor.cpp)
  target_link_libraries(ladnn_bench PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver)
endif()

if(LADNN_BUILD_TESTS)
  find_package(GTest REQUIRED)
  add_executable(ladnn_bench_test rules_test.cpp)
  target_link_libraries(ladnn_bench_test PRIVATE ladnn_bench_rules GTest::gtest_main)
  add_test(NAME bench.rules COMMAND ladnn_bench_test)
  # Every operator, variant, input and layout runs, and its output passes the checks.
  add_test(NAME bench.naive
           COMMAND ladnn_bench --backend=naive --type=all --n=5,7x3,3x7 --batch=3 --rhs=2
                   --input=all --layout=all --repetitions=1
                   --variant=default,values,full,r-only,upper,transpose,right+adjoint,unit,broadcast
                   and --backend=naive --type=all --n=5,7x3 --batch=3 --input=all --repetitions=1
                   --variant=subset,subset+values,log,exp,power,rotation,left,u-only)
  # Every rival on the CPU runs. Times are not judged here, so falling short passes.
  add_test(NAME bench.cpu
           COMMAND ladnn_bench --backend=cpu --type=all --n=3,7x3,3x7 --batch=20 --repetitions=1
                   --variant=default,values,full,r-only,right+adjoint,unit)
  add_test(NAME bench.sweep COMMAND ladnn_bench --backend=cpu --sweep=60 --repetitions=1)
  set_tests_properties(bench.cpu bench.sweep PROPERTIES PASS_REGULAR_EXPRESSION " 0 failed"
                                                        FAIL_REGULAR_EXPRESSION "left out")
endif()
