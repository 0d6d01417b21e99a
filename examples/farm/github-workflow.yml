# Runs the .mlir files in tests/ on lavapipe, Mesa's Vulkan driver for CPUs, so
# that no GPU is needed. Save it as .github/workflows/vkrun.yml.
#
# It builds vkrun from a checkout in third_party/vkrun, such as a submodule.
name: vkrun
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        level: [-O0, -O1, -O2]
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-go@v5
        with:
          go-version-file: third_party/vkrun/go.mod
      - name: Install lavapipe
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends libvulkan1 mesa-vulkan-drivers
      - name: Build vkrun
        run: |
          make -C third_party/vkrun build
          echo "$PWD/third_party/vkrun/bin" >> "$GITHUB_PATH"
      - name: Test
        run: vkrun test tests ${{ matrix.level }} --junit results.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results${{ matrix.level }}
          path: results.xml
