#define ELEMENT int
#define DIVISOR 3
#include "mix.cuh"
