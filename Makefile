# See docs/install.md and docs/guides/development.md.
PREFIX  ?= /usr/local
GO      ?= go
VERSION ?= $(shell scripts/version.sh)
BUILD    = CGO_ENABLED=1 $(GO) build -ldflags '-X main.version=$(VERSION)'
export GO
DIST    ?= dist
# With no paths in what it builds, Go's cache serves every target and every checkout.
export GOFLAGS += -trimpath

.PHONY: build headless viewer run test lint install uninstall dist wheel clean
.NOTPARALLEL:

# Builds bin/vkrun, and bin/vkrun-view if the X headers are installed.
build: headless
	@if scripts/setup.sh --check viewer; then $(MAKE) --no-print-directory viewer; else \
		echo "vkrun view will have no window, only --png; 'make viewer' installs what a window needs"; fi

headless:
	@scripts/setup.sh build
	$(BUILD) -o bin/vkrun ./cmd/vkrun

# The same program with GLFW, which vkrun view starts when it needs a window.
viewer:
	@scripts/setup.sh viewer
	$(BUILD) -tags window -o bin/vkrun-view ./cmd/vkrun

# Installs what is missing, builds, and runs an example.
run:
	@scripts/setup.sh run
	@$(MAKE) --no-print-directory headless
	bin/vkrun examples/add.mlir --grid 64x1x1

# Installs what is missing and runs the tests. TESTFLAGS go to go test.
test:
	@scripts/setup.sh test
	@scripts/tools.sh --if-possible spirv
	CGO_ENABLED=1 $(GO) test -timeout 20m $(TESTFLAGS) ./...

lint:
	@scripts/setup.sh lint
	@scripts/tools.sh lint python
	scripts/lint.sh

install: build
	scripts/install.sh "$(DESTDIR)$(PREFIX)"

uninstall:
	scripts/install.sh --remove "$(DESTDIR)$(PREFIX)"

# Writes a tarball and a Debian package into dist.
dist: headless viewer
	scripts/dist.sh "$(VERSION)" "$(DIST)"

# Writes the Python package, with the program in it, into dist.
wheel: headless
	@scripts/setup.sh wheel
	scripts/wheel.py "$(VERSION)" "$(DIST)"

clean:
	rm -rf bin dist
