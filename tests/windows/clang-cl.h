/* MinGW's headers stand in for Microsoft's, which are not free. They are written for GCC, so they are all
 * included here as for GCC, before the compiler goes back to calling itself MSVC. */
#pragma push_macro("_MSC_VER")
#undef _MSC_VER
#define __GNUC__ 12 /* NOLINT(bugprone-reserved-identifier) */
#define __GNUC_STDC_INLINE__ 1

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WIN32_LEAN_AND_MEAN /* the build defines it for the files that call Windows */
#include <process.h>
#include <windows.h>

#include <bcrypt.h>
#endif

#undef __GNUC__
#pragma pop_macro("_MSC_VER")
