# The extension module, and the layout of the wheel. scikit-build-core drives this.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN ladnn ${sources})
target_include_directories(_core SYSTEM PRIVATE ${jaxlib_dir}/include ${Python_NumPy_INCLUDE_DIRS})
target_link_libraries(_core PRIVATE ladnn::ladnn)
target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map)
set_source_files_properties(src/handles.cpp src/module.cpp PROPERTIES COMPILE_DEFINITIONS
  "LADNN_WITH_CUDA=$<BOOL:${LADNN_WITH_CUDA}>;LADNN_VERSION=\"${PROJECT_VERSION}\"")

set(library_path $ORIGIN)
if(LADNN_WITH_CUDA)
  target_link_libraries(_core PRIVATE CUDA::cudart_static)
  # For cuSOLVER and cuBLAS, unless the process has them: NVIDIA's wheels, then the toolkit.
  set(wheels cu${CUDAToolkit_VERSION_MAJOR} cusolver cublas)
  list(TRANSFORM wheels REPLACE "(.+)" "$ORIGIN/../../nvidia/\\1/lib")
  list(APPEND library_path ${wheels} ${CUDAToolkit_LIBRARY_DIR})
endif()

# A wheel holds no symbolic links, so the file itself takes the soname.
get_target_property(soversion ladnn SOVERSION)
set_target_properties(ladnn PROPERTIES VERSION ${soversion} INSTALL_RPATH "${library_path}")
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS _core LIBRARY DESTINATION ladnn)
install(TARGETS ladnn LIBRARY DESTINATION ladnn/lib NAMELINK_SKIP)

file(GLOB openblas_files ${openblas_dir}/lib/*.so* ${openblas_dir}-*.dist-info/licenses/*)
install(FILES ${openblas_files} DESTINATION ladnn/lib)
