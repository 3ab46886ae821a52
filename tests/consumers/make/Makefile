CUKILN := $(shell pkg-config --variable=cukiln cukiln)

app: main.c out/kernels.stamp
	$(CC) main.c out/kernels.c -Iout $(shell pkg-config --cflags --libs cukiln) -o $@

out/kernels.stamp: cukiln.json
	+$(CUKILN) build -o out --depfile out/kernels.d --stamp $@

-include out/kernels.d
