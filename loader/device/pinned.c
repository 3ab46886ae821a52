#include "device/access.h"

cukiln_status cukiln_pinned_alloc(cukiln_runtime *runtime, size_t size, void **host)
{
    if (!host)
        return ck_refuse_null("cukiln_pinned_alloc");
    *host = NULL;
    struct ck_access access;
    cukiln_status status = ck_access(runtime, NULL, &access);
    if (status || size == 0)
        return ck_access_end(&access, status);
    status = CK_CALL_RELAXED(access.driver, cuMemHostAlloc, host, size, CK_CU_MEMHOSTALLOC_PORTABLE);
    if (ck_access_end(&access, status) == CUKILN_OK)
        return status;
    return cukiln_fail(status == CUKILN_ERROR_DEVICE_MEMORY ? CUKILN_ERROR_OUT_OF_MEMORY : status,
                       "cannot pin %zu bytes of host memory: %s", size, cukiln_error_message());
}

cukiln_status cukiln_pinned_free(cukiln_runtime *runtime, void *host)
{
    if (!host)
        return CUKILN_OK;
    struct ck_access access;
    cukiln_status status = ck_access(runtime, NULL, &access);
    if (!status)
        status = CK_CALL_RELAXED(access.driver, cuMemFreeHost, host);
    return ck_access_end(&access, status);
}
