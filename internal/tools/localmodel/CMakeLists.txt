# Builds llama.cpp's server for this CPU, from the sources in LLAMA_SOURCE.
cmake_minimum_required(VERSION 3.21)
project(localmodel C CXX)

foreach(name LLAMA_BUILD_COMMON LLAMA_BUILD_TOOLS LLAMA_BUILD_SERVER)
  set(${name} ON CACHE BOOL "")
endforeach()
foreach(name BUILD_SHARED_LIBS LLAMA_USE_PREBUILT_UI LLAMA_OPENSSL LLAMA_ALL_WARNINGS GGML_OPENMP GGML_CCACHE)
  set(${name} OFF CACHE BOOL "")
endforeach()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_C_FLAGS_RELEASE "-DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-DNDEBUG")

add_subdirectory(${LLAMA_SOURCE} llama EXCLUDE_FROM_ALL)

# The time of a run goes into the kernels, and that of the build into the rest.
target_compile_options(ggml-base PRIVATE -O3)
target_compile_options(ggml-cpu PRIVATE -O3)
target_compile_options(llama PRIVATE -O1)
