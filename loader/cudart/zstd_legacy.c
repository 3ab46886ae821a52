/* Keeps zstd's decoders of its formats before 1.0, which are 90 kB, out of the library. A part reaches zstd
 * only with today's magic, so none of these is ever called. */
#include <stdlib.h>

#define NEVER_CALLED(name)                \
    __attribute__((weak)) void name(void) \
    {                                     \
        abort();                          \
    }

#define LEGACY_FORMAT(version)                              \
    NEVER_CALLED(ZSTD##version##_createDCtx)                \
    NEVER_CALLED(ZSTD##version##_decompress_usingDict)      \
    NEVER_CALLED(ZSTD##version##_findFrameSizeInfoLegacy)   \
    NEVER_CALLED(ZSTD##version##_freeDCtx)                  \
    NEVER_CALLED(ZSTD##version##_getFrameParams)            \
    NEVER_CALLED(ZBUFF##version##_createDCtx)               \
    NEVER_CALLED(ZBUFF##version##_decompressContinue)       \
    NEVER_CALLED(ZBUFF##version##_decompressInitDictionary) \
    NEVER_CALLED(ZBUFF##version##_freeDCtx)

/* They are weak, in case another zstd needs more of those files than these. */
LEGACY_FORMAT(v05)
LEGACY_FORMAT(v06)
LEGACY_FORMAT(v07)
