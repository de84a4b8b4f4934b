# Installs the build in LADNN_BUILD and moves the result. Then builds and runs the quick start
# against it, in a folder outside the tree.
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE root OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)

function(run)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    file(REMOVE_RECURSE ${root})
    message(FATAL_ERROR "failed: ${ARGN}")
  endif()
endfunction()

run(${CMAKE_COMMAND} --install ${LADNN_BUILD} --prefix ${root}/staged)
file(RENAME ${root}/staged ${root}/prefix)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/CMakeLists.txt ${CMAKE_CURRENT_LIST_DIR}/../quick_start.cpp
     DESTINATION ${root}/source)
run(${CMAKE_COMMAND} -S ${root}/source -B ${root}/build -G ${GENERATOR}
    -DCMAKE_PREFIX_PATH=${root}/prefix -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS})
run(${CMAKE_COMMAND} --build ${root}/build)
run(${root}/build/quick_start)
file(REMOVE_RECURSE ${root})
