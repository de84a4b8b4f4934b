# What the wheel takes from the packages in `build-system.requires`. It is read before the library
# is defined, since it also supplies LAPACK.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy
             ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

function(find_python_package variable name)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util as u; print(*u.find_spec('${name}').submodule_search_locations)"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${folder} PARENT_SCOPE)
endfunction()
find_python_package(jaxlib_dir jaxlib)
find_python_package(openblas_dir scipy_openblas32)

# This OpenBLAS prefixes its symbols, so no other BLAS in the process can stand in for it.
add_library(ladnn_lapack INTERFACE)
target_include_directories(ladnn_lapack SYSTEM INTERFACE ${openblas_dir}/include)
target_compile_options(ladnn_lapack INTERFACE "-DLADNN_LAPACK(name)=scipy_##name")
target_link_libraries(ladnn_lapack INTERFACE ${openblas_dir}/lib/libscipy_openblas.so)
