# Entry points. CMake does the building; CMAKE_FLAGS reaches it, as in
#   make test CMAKE_FLAGS=-DLADNN_WITH_CUDA=OFF
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
POINTS ?=

BUILD_PACKAGES := g++ cmake ninja-build ccache libopenblas-dev liblapacke-dev
TEST_PACKAGES := libgtest-dev libboost-context-dev libbenchmark-dev
LINT_PACKAGES := clang-format clang-tidy jq git

# NVIDIA's installer leaves nvcc off the path.
export PATH := $(PATH):/usr/local/cuda/bin
# Empty unless there is both a CUDA compiler and a GPU of compute capability 8.0 or newer.
GPU_ARCHITECTURES = $(shell command -v nvcc >/dev/null && \
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
  awk '$$1 + 0 >= 8 { print $$1 * 10 "-real" }' | sort -u | paste -sd ';')
DEMO_FLAGS = -DLADNN_BUILD_TESTS=OFF -DLADNN_BUILD_BENCH=OFF $(if $(GPU_ARCHITECTURES), \
  -DLADNN_WITH_CUDA=ON '-DCMAKE_CUDA_ARCHITECTURES=$(GPU_ARCHITECTURES)',-DLADNN_WITH_CUDA=OFF)

.PHONY: all configure demo test lint
all: configure
	cmake --build $(BUILD) -j $(JOBS)

configure:
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)

demo:
	@scripts/install-packages $(BUILD_PACKAGES)
	cmake -S . -B $(BUILD)-demo -G Ninja $(DEMO_FLAGS) $(CMAKE_FLAGS)
	cmake --build $(BUILD)-demo -j $(JOBS) --target ladnn_demo
	$(BUILD)-demo/examples/ladnn_demo $(if $(POINTS),"$(POINTS)")

test: all
	OPENBLAS_NUM_THREADS=1 ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

lint: configure
	@scripts/install-packages $(LINT_PACKAGES)
	scripts/lint $(BUILD) $(JOBS) $(FILES)
