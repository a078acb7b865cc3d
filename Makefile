.PHONY: outage soak help build install demo test lint bench dist schema manifests

PACKAGES ?= ./...

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/payrecon
	go build -o bin/payrecon ./cmd/payrecon

install: ## Install payrecon into Go's bin folder
	go install ./cmd/payrecon

demo: ## Run the whole job against a built-in shop, provider and Slack
	go run ./cmd/payrecon demo

# Checking the pointers of SQLite's own code, which is translated C, would take much of the time.
test: ## Run the tests with the race detector and a throwaway PostgreSQL and MariaDB
	go run ./internal/dev/withdatabases go test -race -gcflags='modernc.org/...=-d=checkptr=0' -timeout 12m $(PACKAGES)

soak: ## Play many of the simulator's lives; SEEDS=1000 says how many, FIRST=1 where to start
	go test -C internal/dev/simulator -run Soak -timeout 0 -seeds $(or $(SEEDS),100) -first $(or $(FIRST),1)

outage: ## Send 10,000 events through the inbox, with a kill -9 and the shop down for an hour
	go test -C cmd/payrecon -run InboxLosesNothing -v -count 1 -timeout 0 -inbox-events 10000

lint: ## Run go vet and golangci-lint
	go vet $(PACKAGES)
	.ci/lint $(PACKAGES)

bench: ## Measure the speed goals beside their baselines; ONLY="files order" picks some
	.ci/conda duckdb duckdb-cli
	PATH="$$PATH:$(CURDIR)/.tools/duckdb-cli/bin" go run ./internal/dev/bench $(ONLY)

dist: ## Build archives for Linux, macOS and Windows into dist/, with checksums
	.ci/dist

schema: ## Write docs/payrecon.schema.json from the configuration's types and docs/configuration.md
	go test ./cmd/payrecon -run TestSchemaIsCurrent -args -write-schema

manifests: ## Check deploy/ against a throwaway kube-apiserver and promtool
	.ci/manifests
