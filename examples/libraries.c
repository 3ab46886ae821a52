/* cuRAND fills a vector, our kernel scales it and cuBLAS sums it, all in one stream. They use the primary
 * context too, so there is nothing to hand over but the stream. */
#include "example.h"

#include <cublas_v2.h>
#include <curand.h>

int main(void)
{
    const int n = 1 << 20;
    cukiln_runtime *runtime = open_demo();
    cukiln_launch_config config = {.grid = {256, 1, 1}, .block = {256, 1, 1}};
    cukiln_buffer x;
    MUST(cukiln_stream_create(runtime, &config.stream));
    MUST(cukiln_alloc(runtime, config.stream, (size_t)n * sizeof(float), &x));

    curandGenerator_t generator;
    cublasHandle_t blas;
    MUST(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    MUST(curandSetStream(generator, config.stream));
    MUST(cublasCreate(&blas));
    MUST(cublasSetStream(blas, config.stream));

    float sum = 0;
    MUST(curandGenerateUniform(generator, cukiln_pointer(&x), (size_t)n));
    MUST(demo_vector_scale_f32(runtime, &config, n, 10.0F, cukiln_pointer(&x)));
    MUST(cublasSasum(blas, n, cukiln_pointer(&x), 1, &sum));
    const float mean = sum / (float)n;
    printf("the mean of numbers from 0 to 10 is %.3f\n", mean);

    MUST(cublasDestroy(blas));
    MUST(curandDestroyGenerator(generator));
    MUST(cukiln_free(runtime, config.stream, &x));
    MUST(cukiln_stream_destroy(runtime, config.stream));
    cukiln_close(runtime);
    return mean < 4.9F || mean > 5.1F;
}
