cmake_minimum_required(VERSION 3.16)
project(slowest C)

find_package(xgraph 1 REQUIRED)
add_executable(slowest slowest.c)
target_link_libraries(slowest PRIVATE xgraph::xgraph)
