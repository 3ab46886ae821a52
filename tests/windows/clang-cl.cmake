# A toolchain that CMake and the sources take for MSVC: clang-cl and lld-link, with MinGW's C runtime.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
execute_process(COMMAND llvm-config --bindir OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CMAKE_C_COMPILER "${llvm}/clang-cl")
set(CMAKE_RC_COMPILER "${llvm}/llvm-rc")
set(CMAKE_C_COMPILER_LAUNCHER "") # ccache loses objects of this compiler
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)

set(runtime /usr/x86_64-w64-mingw32/lib)
execute_process(COMMAND x86_64-w64-mingw32-gcc -print-libgcc-file-name
  OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CMAKE_TRY_COMPILE_CONFIGURATION Release)
set(CMAKE_C_FLAGS_INIT "/W4 /WX /Zl /GS- -imsvc /usr/share/mingw-w64/include")
string(APPEND CMAKE_C_FLAGS_INIT " /FI\"${CMAKE_CURRENT_LIST_DIR}/clang-cl.h\"")
set(CMAKE_C_STANDARD_LIBRARIES "libmingw32.a libmingwex.a libmsvcrt.a libkernel32.a ${libgcc}" CACHE STRING "")
set(link "-lldmingw /manifest:no /libpath:${runtime} /alternatename:__chkstk=___chkstk_ms /alternatename:_fltused=__ImageBase")
string(APPEND link " /alternatename:__image_base__=__ImageBase")
set(CMAKE_EXE_LINKER_FLAGS_INIT "${link} ${runtime}/crt2.o")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${link} ${runtime}/dllcrt2.o /entry:DllMainCRTStartup")
file(CREATE_LINK "${runtime}/libbcrypt.a" "${CMAKE_BINARY_DIR}/bcrypt.lib" SYMBOLIC)
