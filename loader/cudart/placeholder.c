/* What the link replaces with the product's directory and table. It has a file to itself, so that the
 * compiler cannot take these contents for the directory's. */
#include "cudart/layout.h"

__attribute__((section(CK_DIRECTORY_SECTION), aligned(8)))
const uint32_t ck_directory[] = {CK_CUDART_RELEASE};
