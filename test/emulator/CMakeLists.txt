find_package(Boost REQUIRED COMPONENTS context)

# The stand-in for the CUDA runtime.
add_library(ladnn_emulator STATIC block.cpp runtime.cpp)
target_include_directories(ladnn_emulator PUBLIC . ..)
target_link_libraries(ladnn_emulator PRIVATE Boost::context)

# The library, with its CUDA backend compiled as C++.
set(library_dir ${PROJECT_SOURCE_DIR}/dnn/src)
file(GLOB_RECURSE emulated_sources CONFIGURE_DEPENDS ${library_dir}/cuda/*.cpp
     ${library_dir}/cuda/*.cu)
list(FILTER emulated_sources EXCLUDE REGEX "/src/cuda/vendor/")
set_source_files_properties(${emulated_sources} PROPERTIES LANGUAGE CXX)
add_library(ladnn_emulated STATIC ${emulated_sources} ${library_dir}/backends.cpp no_vendor.cpp)
target_link_libraries(ladnn_emulated PUBLIC ladnn_emulator PRIVATE ladnn_host ladnn_lapack)
target_compile_definitions(ladnn_emulated PRIVATE LADNN_WITH_CUDA=1)
target_compile_options(ladnn_emulated PRIVATE -O1 -Wno-unknown-pragmas)

# Without the instruction, each of the kernels' fused multiply-adds is a library call.
include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"fma\"); }" LADNN_HOST_HAS_FMA)
if(LADNN_HOST_HAS_FMA)
  target_compile_options(ladnn_emulated PRIVATE -mfma)
endif()
