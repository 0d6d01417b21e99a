# See docs/install.md and docs/development.md.
PREFIX  ?= /usr/local
GO      ?= go
VERSION ?= $(shell scripts/version.sh)
BUILD    = CGO_ENABLED=1 $(GO) build -trimpath -ldflags '-X main.version=$(VERSION)'
export GO

.PHONY: build run test lint clean

# Builds bin/vkrun.
build:
	@scripts/setup.sh build
	$(BUILD) -o bin/vkrun ./cmd/vkrun

# Installs what is missing, builds, and runs an example.
run:
	@scripts/setup.sh run
	@$(MAKE) --no-print-directory build
	bin/vkrun examples/add.mlir --grid 64x1x1

# Installs what is missing and runs the tests. TESTFLAGS go to go test.
test:
	@scripts/setup.sh test
	@scripts/tools.sh --if-possible spirv
	CGO_ENABLED=1 $(GO) test -timeout 20m $(TESTFLAGS) ./...

lint:
	@scripts/setup.sh lint
	@scripts/tools.sh lint
	scripts/lint.sh

clean:
	rm -rf bin dist
