add_library(ladnn_example INTERFACE)
target_link_libraries(ladnn_example INTERFACE ladnn::ladnn)
target_compile_definitions(ladnn_example INTERFACE LADNN_WITH_CUDA=$<BOOL:${LADNN_WITH_CUDA}>)
if(LADNN_WITH_CUDA)
  target_link_libraries(ladnn_example INTERFACE CUDA::cudart_static)
endif()
set(CMAKE_BUILD_RPATH $ORIGIN)

add_executable(ladnn_quick_start quick_start.cpp)
target_link_libraries(ladnn_quick_start PRIVATE ladnn::ladnn)
add_executable(ladnn_graph_compiler graph_compiler.cpp)
target_link_libraries(ladnn_graph_compiler PRIVATE ladnn_example)
add_executable(ladnn_demo demo/main.cpp demo/point_cloud.cpp demo/runner.cpp)
target_link_libraries(ladnn_demo PRIVATE ladnn_example ladnn_testing)

if(LADNN_BUILD_TESTS)
  add_test(NAME examples.quick_start COMMAND ladnn_quick_start)
  add_test(NAME examples.graph_compiler COMMAND ladnn_graph_compiler)
  foreach(input generated bunny files)
    add_test(NAME examples.demo.${input}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo/demo_test.sh $<TARGET_FILE:ladnn_demo> ${input})
    set_tests_properties(examples.demo.${input} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()

  # The quick start once more, as a project of its own that finds an installed copy.
  add_test(NAME examples.package
           COMMAND ${CMAKE_COMMAND} -DLADNN_BUILD=${PROJECT_BINARY_DIR}
                   -DCOMPILER=${CMAKE_CXX_COMPILER} "-DFLAGS=${CMAKE_CXX_FLAGS}"
                   -DGENERATOR=${CMAKE_GENERATOR}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/package/install_and_use.cmake)
  set_tests_properties(examples.quick_start examples.package PROPERTIES PASS_REGULAR_EXPRESSION
                       "s = .4.0000, 3.0000., info = 0\ns = .9.5255, 0.5143., info = 0")
endif()
