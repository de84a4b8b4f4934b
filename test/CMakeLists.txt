find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(emulator)

# Both executables share these objects. They differ in the library and in harness/gpu.cpp.
file(GLOB test_sources CONFIGURE_DEPENDS harness/*.cpp oprs/*.cpp layer/*.cpp cases/*.cpp)
list(FILTER test_sources EXCLUDE REGEX "/harness/gpu\\.cpp$")
add_library(ladnn_test_objects OBJECT ${test_sources})
target_link_libraries(ladnn_test_objects PUBLIC ladnn_testing ladnn_internal ladnn_lapack
                                                GTest::gtest Threads::Threads)
target_compile_options(ladnn_test_objects PRIVATE -O1)

add_executable(ladnn_test harness/gpu.cpp)
target_link_libraries(ladnn_test PRIVATE ladnn_test_objects ladnn_testing ladnn)
target_compile_definitions(ladnn_test PRIVATE LADNN_EMULATED=0)
if(LADNN_WITH_CUDA)
  target_link_libraries(ladnn_test PRIVATE CUDA::cudart_static)
else()
  # Only for harness/gpu.cpp to link: every test that would call it is skipped.
  target_link_libraries(ladnn_test PRIVATE ladnn_emulator)
endif()
include(cpu/cpu.cmake)

file(GLOB emulator_tests CONFIGURE_DEPENDS emulator/*_test.cpp)
add_executable(ladnn_emulator_test harness/gpu.cpp ${emulator_tests})
target_link_libraries(ladnn_emulator_test PRIVATE ladnn_test_objects ladnn_testing ladnn_emulated)
target_compile_definitions(ladnn_emulator_test PRIVATE LADNN_EMULATED=1)

# Shards let `ctest -j` use several cores. An odd count spreads the four types evenly over them.
set(shard_count 5)
math(EXPR last_shard "${shard_count} - 1")
# The slow ones go first, so that no core waits at the end.
foreach(program ladnn_emulator_test ladnn_test)
  foreach(shard RANGE ${last_shard})
    add_test(NAME ${program}.${shard} COMMAND ${program})
    set_tests_properties(${program}.${shard} PROPERTIES
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=${shard_count};GTEST_SHARD_INDEX=${shard}")
  endforeach()
endforeach()
