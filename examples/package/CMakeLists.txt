# A project that uses an installed ladnn. Copy quick_start.cpp beside this file.
cmake_minimum_required(VERSION 3.22)
project(my_project LANGUAGES CXX)

find_package(ladnn 0.1 REQUIRED)
add_executable(quick_start quick_start.cpp)
target_link_libraries(quick_start PRIVATE ladnn::ladnn)
