extern "C" __global__ void mix(ELEMENT *p, int n) {
    ELEMENT v[24];
    for (int i = 0; i < 24; i++) v[i] = p[i * n];
    for (int j = 0; j < n; j++)
        _Pragma("unroll") for (int i = 0; i < 48; i++) v[i % 24] = v[(i + 1) % 24] * v[(i + 7) % 24] + p[i + j] / DIVISOR;
    for (int i = 0; i < 24; i++) p[i * n] = v[i];
}
