# An ordinary makefile, which knows nothing of profiles.
DUKTAPE_DIR ?= /usr/share/duktape
CFLAGS = -O2 -I$(DUKTAPE_DIR)

duk: run-script.o duktape.o
	$(CC) -o $@ $^ -lm

# These lines name files that are not shipped, which the report could not show.
duktape.c: $(DUKTAPE_DIR)/duktape.c
	grep -v '^#line ' '$<' >$@
