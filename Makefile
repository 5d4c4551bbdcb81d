VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: always run test lint bench openapi reference

run: $(VENV)/.run
	$(BIN)/tenfold serve $(ARGS)

# The tests' fits are tiny, so a library's own threads would only wait on one another.
test: $(VENV)/.test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks.metrics_speed
	$(BIN)/python -m benchmarks.review_speed
	$(BIN)/python -m benchmarks.studies_speed
	$(BIN)/python -m benchmarks.everyday_speed
	$(BIN)/python -m benchmarks.python_speed

openapi: $(VENV)/.run
	$(BIN)/tenfold openapi > openapi/openapi.json

reference: $(VENV)/.run
	$(BIN)/python docs/reference.py > docs/reference.md

# This changes only when the environment is made anew. PYTHON may name the interpreter for that.
$(VENV)/pyvenv.cfg: always
	@scripts/make-venv $(VENV) $(PYTHON)

# Each stamp records that a target's extras are installed.
$(VENV)/.test: EXTRAS = [test,boosting,postgres,dask]
$(VENV)/.lint: EXTRAS = [lint,boosting,postgres,dask]
$(VENV)/.bench: EXTRAS = [bench]
$(VENV)/.run $(VENV)/.test $(VENV)/.lint $(VENV)/.bench: pyproject.toml constraints.txt $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".$(EXTRAS)"
	touch $@
