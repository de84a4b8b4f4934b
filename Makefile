# Entry points. CMake does the building; CMAKE_FLAGS reaches it, as in
#   make test CMAKE_FLAGS=-DLADNN_WITH_CUDA=OFF
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
POINTS ?=
PYTHON ?= python3

BUILD_PACKAGES := g++ cmake ninja-build ccache libopenblas-dev liblapacke-dev libxsimd-dev
TEST_PACKAGES := libgtest-dev libboost-context-dev libbenchmark-dev libeigen3-dev qemu-user
LINT_PACKAGES := clang-format clang-tidy-22 jq git

# NVIDIA's installer leaves nvcc off the path.
export PATH := $(PATH):/usr/local/cuda/bin
# Empty unless there is both a CUDA compiler and a GPU of compute capability 8.0 or newer.
GPU_ARCHITECTURES = $(shell command -v nvcc >/dev/null && \
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
  awk '$$1 + 0 >= 8 { print $$1 * 10 "-real" }' | sort -u | paste -sd ';')
DEMO_FLAGS = -DLADNN_BUILD_TESTS=OFF -DLADNN_BUILD_BENCH=OFF $(if $(GPU_ARCHITECTURES), \
  -DLADNN_WITH_CUDA=ON '-DCMAKE_CUDA_ARCHITECTURES=$(GPU_ARCHITECTURES)',-DLADNN_WITH_CUDA=OFF)

VENV := $(BUILD)-venv
WHEELS := $(abspath $(BUILD)-python/dist)

.PHONY: all configure demo test lint python test-python lint-python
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
	OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

lint: configure
	@scripts/install-packages $(LINT_PACKAGES)
	scripts/lint $(BUILD) $(JOBS) $(FILES)

$(VENV)/installed: pyproject.toml
	@scripts/install-packages python3-dev python3-venv
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet uv
	$(VENV)/bin/uv pip install --quiet --python $(VENV) --group dev
	touch $@

python test-python: export CMAKE_ARGS := $(CMAKE_FLAGS)
python: $(VENV)/installed
	@scripts/install-packages $(BUILD_PACKAGES)
	rm -rf $(WHEELS)
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(VENV)/bin/python -m build --wheel --no-isolation \
	  --outdir $(WHEELS) --config-setting build-dir=$(BUILD)-python
	$(VENV)/bin/uv pip install --quiet --python $(VENV) --reinstall --no-deps $(WHEELS)/*.whl

# The pinned JAX compiles the tests in half the time with its older emitters.
test-python: export XLA_FLAGS += --xla_cpu_use_fusion_emitters=false
test-python: python
	LADNN_WHEELS=$(WHEELS) OPENBLAS_NUM_THREADS=1 $(VENV)/bin/pytest -q -n $(JOBS) --dist worksteal

lint-python: python
	@scripts/install-packages $(LINT_PACKAGES)
	scripts/lint $(BUILD)-python $(JOBS) python/src
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
