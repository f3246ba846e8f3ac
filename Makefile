VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
# With docker or podman here, make image builds the Dockerfile. Without, it needs only Go.
CONTAINER_TOOL ?=
PLATFORM ?= linux/amd64
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FUZZTIME ?= 30s
SEED ?= 1

CHART = deploy/chart
LDFLAGS = -s -w -X main.version=$(VERSION)
# RELEASE_BUILD builds the bot for the shell's $platform, such as linux/arm64.
RELEASE_BUILD = CGO_ENABLED=0 GOOS=$${platform%%/*} GOARCH=$$(echo $$platform | cut -d/ -f2) go build -trimpath -ldflags '$(LDFLAGS)'
# The packages with a TestGenerated… test, which writes a file or compares it.
GENERATORS = ./bot/internal/doctor ./bot/internal/command ./cmd/deckhand
# An image built without a tag gets the one that the chart pulls by default.
CHART_TAG = $(shell sed -n 's/^appVersion: *//p' $(CHART)/Chart.yaml)
TAGGED_IMAGE = $(IMAGE)$(if $(findstring :,$(notdir $(IMAGE))),,:$(CHART_TAG))
# Imported on a node, the archive's image has the name that the chart uses by default.
IMAGE_ARCHIVE = dist/deckhand_$(VERSION)_image.tar
ARCHIVED_IMAGE = docker.io/library/deckhand:$(CHART_TAG)

.PHONY: help build demo controllers test lint generate check fuzz test-matrix test-node bench chaos picture image dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/deckhand
	go build -ldflags '$(LDFLAGS)' -o bin/deckhand ./cmd/deckhand

demo: ## Run the bot on a local control plane, with a stand-in for Slack (FLAGS=-second-cluster for two)
	@echo "Building the sandbox. The first time, this takes a few minutes."
	go build -o bin/sandbox ./cmd/sandbox
	@exec bin/sandbox $(FLAGS)

controllers: ## Build or fetch the controllers of Flux, Argo CD, KEDA and Argo Rollouts, for the tests that need them
	go run ./cmd/sandbox -controllers

# go test would hide the progress of a first fetch. Most packages start a control plane of their
# own, so only two run at once. Their tests mostly wait, so six of those do.
test: ## Run every test
	go run ./cmd/sandbox -fetch
	go test -p 2 -parallel 6 -timeout 20m ./...

# A cached finding names its file by the path of the checkout that found it. In a cache that two
# checkouts share, the linter looks for nolint comments and exclusions under the wrong one.
lint: ## Run golangci-lint
	GOLANGCI_LINT_CACHE=$(CURDIR)/bin/lint-cache golangci-lint run

generate: ## Rewrite the generated docs and manifests (needs helm)
	sh deploy/generate.sh
	go test $(GENERATORS) -run '^TestGenerated' -count 1 -generate

check: ## Fail if a generated file is out of date (needs helm)
	@set -e; copy=$$(mktemp -d); trap 'rm -rf "$$copy"' EXIT; \
	cp -R deploy "$$copy"; mkdir -p "$$copy/internal/sandbox/install"; sh "$$copy/deploy/generate.sh"; \
	for file in deploy/deckhand.yaml internal/sandbox/install/*.yaml; do \
		diff -u $$file "$$copy/$$file" || { echo "$$file is out of date; run make generate"; exit 1; }; \
	done
	go test $(GENERATORS) -run '^TestGenerated' -count 1

fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; for file in $$(grep -rl --include '*_test.go' '^func Fuzz' actions bot cmd internal); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\).*/\1/p' $$file); do \
			echo "$$target in $$file"; \
			go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1x; \
		done; \
	done

test-matrix: ## Run the chart's tests on Kubernetes 1.30, and the resize tests on 1.32, 1.33, 1.34 and 1.37
	DECKHAND_KUBE_VERSION=1.30 go test ./deploy -count 1 -timeout 30m
	DECKHAND_KUBE_VERSION=1.32 go test ./actions/internal/resize -run '^TestResizeUnsupported' -count 1 -timeout 30m
	DECKHAND_KUBE_VERSION=1.33 go test ./actions/internal/resize -run '^TestResize' -count 1 -timeout 30m
	DECKHAND_KUBE_VERSION=1.34 go test ./actions/internal/resize -run '^TestResize' -count 1 -timeout 30m
	DECKHAND_KUBE_VERSION=1.37 go run ./cmd/sandbox -fetch
	DECKHAND_KUBE_VERSION=1.37 go test ./actions/internal/resize -run '^TestResize' -count 1 -timeout 30m

test-node: ## Follow the install page on a real kubelet in QEMU, and test the bot there; PART=install picks tests (needs Debian 12)
	go test ./internal/sandbox/realnode -run 'TestChart/$(PART)' -count 1 -v -timeout 90m -args -boot

bench: controllers ## Measure speed and size; ONLY=latency,why picks parts
	go run ./internal/sandbox/bench -only '$(ONLY)'

chaos: ## Run 2,000 operations in two clusters while killing bots and breaking Slack and the API server; SEED=2 picks others
	go test ./internal/sandbox/chaos -run TestChaos -count 1 -v -timeout 40m -args -operations 2000 -whole -seed $(SEED)

picture: ## Take the README's picture again (needs Chromium)
	go test ./cmd/sandbox -run TestPicture -count 1 -args -picture $(CURDIR)/docs/picture.png

image: ## Build the image for PLATFORM and push it to IMAGE
	$(if $(IMAGE),,$(error Name your registry, as in: make image IMAGE=registry.example.com/deckhand))
ifeq ($(CONTAINER_TOOL),)
	@set -e; dir=$$(mktemp -d); trap 'rm -rf "$$dir"' EXIT; \
	for platform in $$(echo $(PLATFORM) | tr , ' '); do \
		echo "Building for $$platform"; $(RELEASE_BUILD) -o "$$dir/$$(echo $$platform | tr / _)" ./cmd/deckhand; \
	done; \
	go run ./internal/image/pack -name $(TAGGED_IMAGE) -push "$$dir"/*
else
	$(CONTAINER_TOOL) build --platform $(PLATFORM) --build-arg VERSION=$(VERSION) --tag $(TAGGED_IMAGE) .
	$(CONTAINER_TOOL) push $(TAGGED_IMAGE)
endif

dist: ## Build archives for PLATFORMS, their image, the chart and checksums in dist/ (needs helm)
	rm -rf dist
	helm package $(CHART) --destination dist
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=deckhand_$(VERSION)_$${os}_$$arch; echo "dist/$$name.tar.gz"; \
		$(RELEASE_BUILD) -o dist/$$name/deckhand ./cmd/deckhand; \
		cp LICENSE dist/$$name; tar -C dist -czf dist/$$name.tar.gz $$name; \
	done
	$(if $(filter linux/%,$(PLATFORMS)),go run ./internal/image/pack -name $(ARCHIVED_IMAGE) -o $(IMAGE_ARCHIVE) dist/*_linux_*/deckhand)
	rm -r $(foreach platform,$(PLATFORMS),dist/deckhand_$(VERSION)_$(subst /,_,$(platform)))
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) deckhand* >checksums.txt
