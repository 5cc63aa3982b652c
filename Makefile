BIN     ?= bin/millrace
PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

export CGO_ENABLED = 0
# Property tests give the same result in every run. To look for more: make test RAPID_SEED=0
export RAPID_SEED ?= 1

.PHONY: build stock install dist test-packages demo demo-tiers test race chaos bench lint integration docs clean

build: stock
	go build -trimpath -tags stockwasm -ldflags '-s -w -X main.version=$(VERSION)' -o '$(BIN)' ./cmd/millrace

# Go's build cache knows when a module is up to date. Without VCS stamps its bytes, and so
# the agent's cache of machine code, change only when its source does.
stock:
	GOOS=wasip1 GOARCH=wasm go build -trimpath -buildvcs=false -buildmode=c-shared -o .cache/interceptors.wasm ./plugins/interceptors/module
	GOOS= GOARCH= go run ./plugins/stock/pack .cache/interceptors.wasm plugins/stock/interceptors.wasm.zst
	GOOS=wasip1 GOARCH=wasm go build -trimpath -buildvcs=false -buildmode=c-shared -o .cache/script.wasm ./plugins/interceptors/script/module
	GOOS= GOARCH= go run ./plugins/stock/pack .cache/script.wasm plugins/stock/script.wasm.zst
	GOOS=wasip1 GOARCH=wasm go build -trimpath -buildvcs=false -buildmode=c-shared -o .cache/morphline.wasm ./plugins/morphline/module
	GOOS= GOARCH= go run ./plugins/stock/pack .cache/morphline.wasm plugins/stock/morphline.wasm.zst
	GOOS=wasip1 GOARCH=wasm go build -trimpath -buildvcs=false -buildmode=c-shared -o .cache/morphline-basic.wasm ./plugins/morphline/basic/module
	GOOS= GOARCH= go run ./plugins/stock/pack .cache/morphline-basic.wasm plugins/stock/morphline-basic.wasm.zst

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 '$(BIN)' '$(DESTDIR)$(PREFIX)/bin/millrace'

# For fewer: make dist TARGETS=linux/amd64
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST    ?= bin/dist
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date +%s)
# nfpm is a program of its own, which keeps its many libraries out of go.mod.
NFPM_VERSION = v2.48.0
NFPM = .cache/nfpm-$(NFPM_VERSION)/nfpm
dist: stock $(NFPM)
	go run ./cmd/dist -version '$(VERSION)' -date '$(SOURCE_DATE_EPOCH)' -nfpm '$(NFPM)' -out '$(DIST)' $(TARGETS)

$(NFPM):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)

# It needs root, and installs the packages only in a throwaway copy of the machine.
test-packages:
	go test -tags packages -count=1 -timeout 30m -v -run '^TestPackages$$' ./cmd/millrace/e2e

demo: build
	go run ./cmd/demo '$(BIN)'

demo-tiers: build
	go run ./cmd/demo '$(BIN)' tiers

test:
	go test -timeout 40m ./...

# End-to-end tests find races only in a binary that has the detector. They are those of the
# agent's goroutines, with native interceptors, since compiling modules under it takes minutes.
# Those that are left out need the module of script.
RACE_E2E = Swapped|Replay|Change|Channel|AStop|Destination|Kill|Port|Token|Endpoint|HealthFollows|Viewer|Tap|^TestConformance$$
NEED_SCRIPT = MorphlineIsSwapped|SolrSinkFollows|MonitoringPort
race: export CGO_ENABLED = 1
race:
	go test -race -short -timeout 30m $$(go list ./... | grep -v /e2e)
	go build -race -o .cache/millrace-race ./cmd/millrace
	MILLRACE='$(CURDIR)/.cache/millrace-race' go test -count=1 -timeout 30m -run '$(RACE_E2E)' -skip '$(NEED_SCRIPT)' ./cmd/millrace/e2e

# A long run: make chaos KILLS=1000
KILLS ?= 40
SEED  ?= 1
chaos:
	go test -tags chaos -count=1 -timeout 0 -v -run TestChaos ./cmd/millrace/e2e -kills $(KILLS) -seed $(SEED)

# Millrace against Flume. For one job alone: make bench BENCH='--jobs grok --contenders millrace --rounds 1'
bench: build
	go run ./cmd/bench --binary '$(BIN)' $(BENCH)

lint: stock
	go vet -tags integration,chaos,packages,stockwasm ./...
	GOOS=darwin go vet ./cmd/millrace
	GOOS=windows go vet ./cmd/millrace
	golangci-lint run ./...
	golangci-lint run --build-tags stockwasm ./plugins/stock/...
	GOOS=wasip1 GOARCH=wasm golangci-lint run ./sdk/guest/... ./plugins/interceptors/module/... ./plugins/interceptors/script/... ./plugins/morphline/module/... ./plugins/morphline/basic/module/... ./wasm-examples/...

integration:
	bash .ci/integration

docs:
	go build -o .cache/millrace-docs ./cmd/millrace
	.cache/millrace-docs components --markdown > docs/components.md

clean:
	rm -rf bin .cache plugins/stock/*.wasm.zst
