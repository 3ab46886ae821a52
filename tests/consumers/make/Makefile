CUKILN := $(shell pkg-config --variable=cukiln cukiln)
CFLAGS += -Iout $(shell pkg-config --cflags cukiln)

app: main.o out/kernels.o
	$(CC) $^ $(shell pkg-config --libs cukiln) -o $@

main.o: out/kernels.h

out/kernels.c out/kernels.h: out/kernels.stamp ;

out/kernels.stamp: cukiln.json
	+$(CUKILN) build -o out --depfile out/kernels.d --stamp $@

-include out/kernels.d
