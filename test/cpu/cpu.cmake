# The tests of the CPU backend alone.
find_package(OpenMP REQUIRED COMPONENTS CXX)
target_sources(ladnn_test PRIVATE cpu/lanes_test.cpp cpu/minors_test.cpp cpu/threads_test.cpp)
target_link_libraries(ladnn_test PRIVATE OpenMP::OpenMP_CXX)

if(TARGET ladnn_avx512)
  # An older processor must get the set that it has, and meet no instruction of another.
  find_program(LADNN_QEMU qemu-x86_64 REQUIRED)
  set(sets sse2 avx2)
  set(processors Opteron_G1 Haswell)
  foreach(set processor IN ZIP_LISTS sets processors)
    add_test(NAME cpu.on_${set} COMMAND ${LADNN_QEMU} -cpu ${processor} $<TARGET_FILE:ladnn_test>
                                        --gtest_filter=CpuLanes.TheWidest*)
    set_tests_properties(cpu.on_${set} PROPERTIES ENVIRONMENT LADNN_TEST_WIDEST=lanes_${set})
  endforeach()

  # The linker keeps one copy of each shared name, which could be one with the wrong instructions.
  foreach(set avx2 avx512)
    add_test(NAME cpu.names_of_${set} COMMAND ${CMAKE_CURRENT_LIST_DIR}/has_own_names.sh ${set}
                                              $<TARGET_FILE:ladnn_${set}>)
  endforeach()
endif()
