add_library(fill OBJECT fill.cu)
set_target_properties(fill PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(shared SHARED) # CMake links it as CUDA, which has no LINKER_LAUNCHER before 4.1
target_link_libraries(shared PRIVATE fill)
set_target_properties(shared PROPERTIES VERSION 1.2)
