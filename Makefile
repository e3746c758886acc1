# make            the command and the libraries, in build/
# make demo       set up, then generate a small graph, import it and train
# make test       set up, then run the tests
# make stress     the same C tests at length, with their counts, and again under ThreadSanitizer
# make fuzz       libFuzzer on every parser, ten minutes each; needs clang
# make bench      compare with the peers, and rewrite the figures in the docs (SECTIONS, BENCH_FLAGS)
# make install    into PREFIX (and DESTDIR)
# make wheel      a Python wheel that carries its native libraries, in dist/
# make test-frameworks, sanitize, lint, check-arm64, check-install, check-wheel    the rest of CI

VERSION := $(shell sed -n 's/^\#define GW_VERSION "\(.*\)"/\1/p' include/graphwell/base.h)
ABI := 0
BUILD ?= build
ENVS ?= build/envs
PYTHON ?= python3
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
JOBS := -j$(shell nproc)
MAKEFLAGS += --no-print-directory

CFLAGS ?= -O3 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
            -Wno-missing-field-initializers
LANGUAGE := -std=gnu17 -D_GNU_SOURCE -fopenmp -I. -Iinclude
# Without contraction, the vector clones of a function round exactly as the plain one does.
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno \
             -fno-trapping-math $(CPPFLAGS) $(CFLAGS) $(EXTRA_FLAGS)
LINK = $(CC) -fopenmp $(CFLAGS) $(EXTRA_FLAGS) $(LDFLAGS)
CORE_LIBS := -lmetis -luring -ljansson -lxxhash -lzip -lz -lzstd -lyaml -lm
TRAIN_LIBS := -ldnnl -lm

CORE_FOLDERS := base io graph features text store formats tensors sampler loader datasets propagation
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addsuffix /*.c,$(1))))
CORE := $(call objects,$(CORE_FOLDERS))
TRAIN := $(call objects,train)
CLI := $(call objects,cli)
TESTS := $(call objects,tests tests/support $(addprefix tests/,$(CORE_FOLDERS) train cli stress fuzz))
OPTION_PARSERS := $(BUILD)/obj/cli/arguments.o $(BUILD)/obj/cli/sampling.o
SOURCES := $(shell find $(wildcard $(CORE_FOLDERS) train cli python/core include examples tests) -name '*.[ch]' -o -name '*.cpp')
LIBRARIES := $(foreach name,graphwell graphwell-train,$(BUILD)/lib$(name).a $(BUILD)/lib$(name).so)

# The Python package's native part: the library, and a few calls on Python's stable ABI.
PYTHON_HEADERS := $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)
PYTHON_CORE := $(call objects,python/core)
EXTENSION := $(BUILD)/_core.abi3.so

TOOLS := $(abspath $(ENVS))/tools/bin

.PHONY: all setup demo test run-tests stress fuzz fuzzer check-races test-frameworks sanitize lint \
        bench format check-arm64 objects check-install install wheel check-wheel clean
all: $(BUILD)/graphwell $(LIBRARIES) $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
all: $(if $(wildcard $(PYTHON_HEADERS)/pybuffer.h),$(EXTENSION))

$(BUILD)/packages-checked:
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS) $(EXTRA_FLAGS)' scripts/check-packages && mkdir -p $(@D) && touch $@

$(BUILD)/obj/%.o: %.c Makefile | $(BUILD)/packages-checked
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libgraphwell.a: $(CORE)
$(BUILD)/libgraphwell-train.a: $(TRAIN)
$(BUILD)/%.a:
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/libgraphwell.so.$(ABI): $(CORE)
	$(LINK) -shared -Wl,-soname,$(@F),--no-undefined $^ $(CORE_LIBS) -o $@

$(PYTHON_CORE): ALL_CFLAGS += -isystem $(PYTHON_HEADERS)
$(EXTENSION): $(PYTHON_CORE) $(CORE)
	$(LINK) -shared -Wl,-Bsymbolic $^ $(CORE_LIBS) -o $@

# The buffer code is not exported, so this library has a copy.
$(BUILD)/libgraphwell-train.so.$(ABI): $(TRAIN) $(BUILD)/obj/base/buffer.o $(BUILD)/libgraphwell.so
	$(LINK) -shared -Wl,-soname,$(@F),--no-undefined,-rpath,'$$ORIGIN' $^ $(TRAIN_LIBS) -o $@

$(BUILD)/%.so: $(BUILD)/%.so.$(ABI)
	ln -sf $(<F) $@

STATIC := $(BUILD)/libgraphwell-train.a $(BUILD)/libgraphwell.a
$(BUILD)/graphwell: $(CLI) $(STATIC)
	$(LINK) $^ $(TRAIN_LIBS) $(CORE_LIBS) -o $@

$(BUILD)/examples/%: $(BUILD)/obj/examples/%.o $(BUILD)/libgraphwell.a
	@mkdir -p $(@D)
	$(LINK) $^ $(CORE_LIBS) -o $@

# A test's __wrap_NAME takes the library's calls to NAME, to make them fail.
$(BUILD)/tests: $(TESTS) $(OPTION_PARSERS) $(STATIC)
	$(LINK) $^ $$(nm $(TESTS) | sed -n 's/.* T __wrap_/-Wl,--wrap=/p') \
	    -lcriterion $(TRAIN_LIBS) $(CORE_LIBS) -o $@

$(BUILD)/fuzzer: $(filter-out %_test.o,$(call objects,tests/fuzz)) $(OPTION_PARSERS) $(STATIC)
	$(LINK) -fsanitize=fuzzer $^ $(TRAIN_LIBS) $(CORE_LIBS) -o $@

setup:
	@scripts/install-packages

DEMO := $(BUILD)/demo
demo: setup
	@$(MAKE) -s $(JOBS) all
	$(RM) -r $(DEMO) && mkdir $(DEMO)
	$(BUILD)/graphwell generate $(DEMO)/files
	$(BUILD)/graphwell import $(DEMO)/demo.gw --edges $(DEMO)/files/edges.npy \
	    $(foreach name,x y,--node $(name)=$(DEMO)/files/$(name).npy) \
	    $(foreach name,train val test,--split $(name)=$(DEMO)/files/$(name).npy)
	$(BUILD)/graphwell train $(DEMO)/demo.gw

$(ENVS)/%/.complete:
	@scripts/make-environment $* $(abspath $(@D))

pytest = GRAPHWELL_BUILD=$(abspath $(BUILD)) $(ENVS)/$(1)/bin/python -m pytest $(2)

test:
	@scripts/install-packages python3-venv python3-dev
	@$(MAKE) -s $(JOBS) all run-tests $(ENVS)/tools/.complete
	$(call pytest,tools)

bench:
	@scripts/install-packages python3-venv python3-dev fio time
	@$(MAKE) -s $(JOBS) all $(foreach name,bench pyg dgl graphzero kumo,$(ENVS)/$(name)/.complete)
	GRAPHWELL_BUILD=$(abspath $(BUILD)) GRAPHWELL_ENVS=$(abspath $(ENVS)) \
	    $(ENVS)/bench/bin/python bench/run.py $(SECTIONS) $(BENCH_FLAGS)

test-frameworks: all $(ENVS)/pyg/.complete $(ENVS)/dgl/.complete
	$(call pytest,pyg,tests/python/test_pyg*.py)
	$(call pytest,dgl,tests/python/test_dgl*.py)

run-tests: $(BUILD)/tests $(BUILD)/graphwell
	GRAPHWELL=$(abspath $(BUILD)/graphwell) $(BUILD)/tests $(TEST_FLAGS)

stress: all
	GRAPHWELL_STRESS=1 $(MAKE) -s run-tests
	GRAPHWELL_STRESS=1 $(MAKE) -s check-races
	$(MAKE) -s fuzz

FUZZ_SECONDS ?= 600
fuzz: $(addprefix fuzz-,values tables arrays matrices folders manifests)
fuzz-%: fuzzer
	scripts/fuzz $(BUILD)/fuzz/fuzzer $* -max_total_time=$(FUZZ_SECONDS) -verbosity=0

# Clang's pointer check also refuses NULL + 0, the end of an empty list. make sanitize has GCC's.
FUZZ_FLAGS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow \
              -fno-sanitize-recover=all
fuzzer:
	@scripts/install-packages clang libclang-rt-dev libomp-dev
	$(MAKE) -s $(JOBS) $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
	    CPPFLAGS='-D__SANITIZE_ADDRESS__ -w' EXTRA_FLAGS='$(FUZZ_FLAGS)'

check-races:
	TSAN_OPTIONS=halt_on_error=1:abort_on_error=1 $(MAKE) -s $(JOBS) run-tests BUILD=$(BUILD)/races \
	    CFLAGS='-O1 -g' EXTRA_FLAGS=-fsanitize=thread TEST_FLAGS="--filter 'concurrency/*'"

sanitize:
	LSAN_OPTIONS=suppressions=$(abspath tests/support/leaks.txt):print_suppressions=0 \
	    ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
	    $(MAKE) -s $(JOBS) run-tests BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g' \
	    EXTRA_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all -Werror'

# The analyser's default depth would take a third of CI's time.
lint: $(ENVS)/tools/.complete
	$(TOOLS)/ruff check --quiet
	$(TOOLS)/ruff format --quiet --check
	$(TOOLS)/mypy
	@clang-format --dry-run --Werror $(SOURCES)
	scripts/check-layers
	shellcheck .ci/run scripts/*
	@printf '%s\n' $(filter %.c,$(SOURCES)) | xargs -P$(shell nproc) -I{} clang-tidy --quiet {} -- $(LANGUAGE) $(WARNINGS) \
	    -isystem $(PYTHON_HEADERS) -Wno-sign-conversion -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=75000

format: $(ENVS)/tools/.complete
	$(TOOLS)/ruff format --quiet
	clang-format -i $(SOURCES)

# Compiles only. The libraries' headers are the same for both architectures.
check-arm64:
	$(MAKE) -s $(JOBS) objects BUILD=$(BUILD)/arm64 CC=aarch64-linux-gnu-gcc CFLAGS=-O2 \
	    EXTRA_FLAGS='-Werror -idirafter /usr/include -idirafter /usr/include/$(shell $(CC) -print-multiarch)'

objects: $(CORE) $(TRAIN) $(CLI)

check-install: all
	scripts/check-install $(BUILD)

install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(BUILD)/graphwell
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include include/*.h
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include/graphwell include/graphwell/*.h
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig
	cp -P --remove-destination $(LIBRARIES) $(BUILD)/*.so.$(ABI) $(DESTDIR)$(LIBDIR)
	$(call pkg_config,graphwell,Out-of-core data engine for graph neural networks,,$(CORE_LIBS))
	$(call pkg_config,graphwell-train,GNN training on Graphwell stores,graphwell,$(TRAIN_LIBS))
	$(if $(DESTDIR),,-@[ "$$(id -u)" != 0 ] || ldconfig)

pkg_config = printf '%s\n' 'includedir=$(PREFIX)/include' 'libdir=$(LIBDIR)' 'Name: $(1)' \
    'Description: $(2)' 'Version: $(VERSION)' 'Requires: $(3)' 'Cflags: -I$${includedir}' \
    'Libs: -L$${libdir} -l$(1)' 'Libs.private: -fopenmp $(4)' > $(DESTDIR)$(LIBDIR)/pkgconfig/$(1).pc

wheel: $(ENVS)/tools/.complete
	$(RM) build/*.whl dist/*.whl
	$(TOOLS)/python -m build --wheel --outdir build
	PATH=$(TOOLS):$$PATH auditwheel repair --wheel-dir dist build/*.whl

check-wheel: wheel
	scripts/check-wheel $$(realpath dist/*.whl)

clean:
	$(RM) -r $(BUILD)

.SECONDARY:
-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
