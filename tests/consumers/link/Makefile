# A CUDA project that knows nothing of cukiln. To link with it: make LINK='cukiln link -- c++' LDLIBS=-lcudart
NVCC = nvcc
LINK = $(NVCC) -cudart=shared

app: main.o fill.o
	$(LINK) $(LDFLAGS) $^ $(LDLIBS) -o $@

fill.o: lib/fill.cu
	$(NVCC) -arch=sm_90 -Xcompiler -fPIC -c $< -o $@
