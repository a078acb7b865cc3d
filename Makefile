.PHONY: shops image image-test workflows outage soak help build install demo test race race-all lint bench dist schema manifests real-issuer

PACKAGES ?= ./...
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/payrecon
	go build -o bin/payrecon ./cmd/payrecon

install: ## Install payrecon into Go's bin folder
	go install ./cmd/payrecon

demo: ## Run the whole job against a built-in shop, provider and Slack
	go run ./cmd/payrecon demo

test: ## Run the tests, with a throwaway PostgreSQL and MariaDB
	go run ./internal/dev/withdatabases go test $(PACKAGES)

# Checking the pointers of SQLite's own code, which is translated C, would take much of the time.
RACE = go run ./internal/dev/withdatabases go test -race -gcflags='modernc.org/...=-d=checkptr=0' -timeout 20m
CONCURRENT = EveryProviderAtOnce|LostWebhookIsResent|FixIsWatched|BackfillInSteps|LookUp|TwoReplicas|ServeSendsEvents|SlackCommand|InboxDeliversOnce|InboxOutlasts

race: ## Run the command's most concurrent tests with the race detector
	$(RACE) -run '$(CONCURRENT)' ./cmd/payrecon

race-all: ## Run every test with the race detector
	$(RACE) $(PACKAGES)

soak: ## Run many simulations; SEEDS=1000 says how many, FIRST=1 where to start, LIE=NAME the only lie
	go test -C internal/dev/simulator -run Soak -timeout 0 -seeds $(or $(SEEDS),100) -first $(or $(FIRST),1) -lie '$(LIE)'

outage: ## Send 10,000 events through the inbox, with a kill -9 and the shop down for an hour
	go test -C cmd/payrecon -run InboxLosesNothing -v -count 1 -timeout 0 -inbox-events 10000

shops: ## Install Medusa, lose its webhooks and see payrecon repair the orders
	.ci/shops

lint: ## Run go vet and golangci-lint
	go vet $(PACKAGES)
	.ci/lint $(PACKAGES)

bench: ## Measure the speed goals beside their baselines; ONLY="files order" picks some
	.ci/conda duckdb duckdb-cli
	.ci/conda sqlite3 sqlite
	PATH="$$PATH:$(CURDIR)/.tools/duckdb-cli/bin:$(CURDIR)/.tools/sqlite/bin" go run ./internal/dev/bench $(ONLY)

dist: ## Build archives for Linux, macOS and Windows into dist/, with checksums
	VERSION='$(VERSION)' .ci/dist

image: ## Build the container image into dist/payrecon-image.tar; PUSH=registry.example/payrecon pushes it instead
	go run -C internal/dev/image . -source '$(CURDIR)' -version '$(VERSION)' -push '$(PUSH)'

image-test: image ## Run the demo and the CronJob's command in the image; needs Linux
	command -v bwrap >/dev/null || .ci/install bubblewrap
	go test -C internal/dev/image .
	go run ./internal/dev/withdatabases go test ./cmd/payrecon -run TestImage -count 1 -image '$(CURDIR)/dist/payrecon-image.tar'

workflows: ## Check .github/workflows with actionlint
	.ci/conda actionlint actionlint
	PATH="$$PATH:$(CURDIR)/.tools/actionlint/bin" actionlint

schema: ## Write docs/payrecon.schema.json from the configuration's types and docs/configuration.md
	go test ./cmd/payrecon -run TestSchemaIsCurrent -args -write-schema

real-issuer: ## Sign in at oidc-provider, which npm installs
	go test ./cmd/payrecon -count 1 -run TestSignInAtARealIssuer -args -real-issuer

manifests: ## Check deploy/ against a throwaway kube-apiserver and promtool
	.ci/manifests
