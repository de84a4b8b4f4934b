file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS src/common/*.cpp src/naive/*.cpp src/cpu/*.cpp)
list(FILTER host_sources EXCLUDE REGEX "/src/cpu/simd/")
file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS src/cuda/*.cpp src/cuda/*.cu)

# Private headers, for the library's parts and for the emulator.
add_library(ladnn_internal INTERFACE)
target_include_directories(ladnn_internal INTERFACE include src)

# The Python wheel brings its own.
if(NOT TARGET ladnn_lapack)
  find_library(LADNN_OPENBLAS_LIBRARY openblas REQUIRED)
  find_library(LADNN_LAPACKE_LIBRARY lapacke REQUIRED)
  add_library(ladnn_lapack INTERFACE)
  target_link_libraries(ladnn_lapack INTERFACE ${LADNN_LAPACKE_LIBRARY} ${LADNN_OPENBLAS_LIBRARY})
endif()

add_library(ladnn_host OBJECT ${host_sources})
target_link_libraries(ladnn_host PUBLIC ladnn_internal ladnn_lapack)
include(src/cpu/cpu.cmake)

add_library(ladnn SHARED src/backends.cpp)
add_library(ladnn::ladnn ALIAS ladnn)
target_link_libraries(ladnn PRIVATE ladnn_host)
target_include_directories(ladnn PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                        $<INSTALL_INTERFACE:include>)
target_compile_features(ladnn PUBLIC cxx_std_20)
target_compile_definitions(ladnn PRIVATE LADNN_WITH_CUDA=$<BOOL:${LADNN_WITH_CUDA}>)
target_link_options(ladnn PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(ladnn PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(LADNN_WITH_CUDA)
  # The runtime is static and cuSOLVER and cuBLAS load lazily, so the library needs none to start.
  add_library(ladnn_cuda OBJECT ${cuda_sources})
  target_link_libraries(ladnn_cuda PUBLIC ladnn_internal CUDA::cudart_static ${CMAKE_DL_LIBS})
  target_link_libraries(ladnn PRIVATE ladnn_cuda)
endif()
