PYTHON ?= python3
BIN := .venv/bin
NFSTREAM := .venv-nfstream/bin/python
FLOWER := .venv-flower/bin/python
BENCHES := scan logs tables detection evasion learning services live blocking feedback week console ledger federation
FABRIC_PROTOS := hyperledger-fabric-protos==0.3.7.dev349689853811
COMPILED := $(shell grep -rlE '@(kernel|part|accessor)' services --include='*.py') services/wardwatch/traffic/records.py \
	$(wildcard services/wardwatch/traffic/behaviour/*.py)

.PHONY: install demo test test-slow test-fabric test-cluster fuzz lint images model reproduce proto loadtest \
	bench bench-scan bench-federation

install: .venv/installed .venv/kernels-current

# The Fabric messages cap protobuf below what Triton's client needs, but run on it: hence --no-deps.
.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable '.[train]'
	$(BIN)/pip install --quiet --no-deps $(FABRIC_PROTOS)
	touch $@

# Numba notices a change in a compiled function's own file, but not in the files of what it calls.
.venv/kernels-current: $(COMPILED) | .venv/installed
	find services -name '*.nb[ic]' -delete
	touch $@

demo: install
	$(BIN)/wardwatch demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m 'not slow'

test-slow: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

test-fabric: install
	$(BIN)/python -m tests.ledger.network

test-cluster: install
	$(BIN)/pytest tests/cluster

fuzz: install
	$(BIN)/python -m tests.fuzz

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

images:
	docker/build

model: install
	$(BIN)/python -m wardwatch.training

reproduce: install
	$(BIN)/python -m bench.reproduce

proto: install
	$(BIN)/python proto/generate.py

loadtest: install
	$(BIN)/python -m loadtest

bench:
	$(MAKE) --keep-going $(addprefix bench-,$(BENCHES))

bench-scan: install $(NFSTREAM)
	$(BIN)/python -m bench.scan --peer $(NFSTREAM)

bench-federation: install $(FLOWER)
	$(BIN)/python -m bench.federation --peer $(FLOWER)

bench-%: install
	$(BIN)/python -m bench.$*

$(NFSTREAM):
	$(PYTHON) -m venv .venv-nfstream
	.venv-nfstream/bin/pip install --quiet nfstream==6.6.0

$(FLOWER):
	$(PYTHON) -m venv .venv-flower
	.venv-flower/bin/pip install --quiet flwr==1.42.0
