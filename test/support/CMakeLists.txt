# Generators and error measures, free of GoogleTest so that the benchmark and the demo can use them.
# Whoever links this also links a build of ladnn: the library itself, or the emulated one.
file(GLOB support_sources CONFIGURE_DEPENDS *.cpp)
add_library(ladnn_testing STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(ladnn_testing PUBLIC .. ${PROJECT_SOURCE_DIR}/dnn/include)
target_link_libraries(ladnn_testing PRIVATE ladnn_internal ladnn_lapack)
target_compile_options(ladnn_testing PRIVATE -O1)
