#define ELEMENT int
#define DIVISOR 5
#include "mix.cuh"
