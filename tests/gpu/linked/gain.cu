__constant__ float gain = 1;
