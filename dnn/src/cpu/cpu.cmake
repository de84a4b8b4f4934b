# The CPU backend's threads, and its kernels in one copy for each instruction set.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_path(LADNN_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp REQUIRED)
target_link_libraries(ladnn_host PRIVATE OpenMP::OpenMP_CXX)
# Products fuse only where the source says so, which gives a view the bits of a contiguous copy.
target_compile_options(ladnn_host PRIVATE -ffp-contract=off)

file(GLOB simd_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/simd/*.cpp)
set(untuned_sources ${simd_sources})
list(FILTER untuned_sources EXCLUDE REGEX "/one_by_one\\.cpp$")
# The compiler vectorises a loop's branches only if they cannot trap.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/simd/halves.cpp
                            PROPERTIES COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")
function(ladnn_add_instruction_set name)
  add_library(ladnn_${name} STATIC ${simd_sources})
  target_link_libraries(ladnn_${name} PRIVATE ladnn_internal)
  target_include_directories(ladnn_${name} SYSTEM PRIVATE ${LADNN_XSIMD_INCLUDE_DIR})
  target_compile_definitions(ladnn_${name} PRIVATE LADNN_ISA=${name})
  # In every build type, inlining must leave no copy of a function that other code shares.
  # xsimd 8 casts pointers to vectors.
  target_compile_options(ladnn_${name} PRIVATE ${ARGN} -O2 -ffp-contract=off -fno-strict-aliasing
                         -Wno-psabi)
  target_link_libraries(ladnn_host PRIVATE ladnn_${name})
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  # The -mno flags overrule a -march in CMAKE_CXX_FLAGS.
  ladnn_add_instruction_set(sse2 -mno-sse3)
  set_property(TARGET ladnn_sse2 PROPERTY SOURCES ${untuned_sources})
  # Without a preferred width, GCC copies a complex vector by halves, and stalls on reading it back.
  ladnn_add_instruction_set(avx2 -mavx2 -mfma -mno-avx512f -mprefer-vector-width=256)
  ladnn_add_instruction_set(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
else()
  ladnn_add_instruction_set(native)
endif()
