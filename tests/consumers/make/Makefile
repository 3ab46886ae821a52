CUKILN := $(shell pkg-config --variable=cukiln cukiln)
CFLAGS += -MMD -MP -Iout $(shell pkg-config --cflags cukiln)

app: main.o out/kernels.o
	$(CC) $^ $(shell pkg-config --libs cukiln) -o $@

main.o: out/kernels.h

out/kernels.c out/kernels.h: out/kernels.stamp ;

out/kernels.stamp: cukiln.json
	+$(CUKILN) build -o out --depfile $@.d --stamp $@

-include main.d out/kernels.stamp.d
