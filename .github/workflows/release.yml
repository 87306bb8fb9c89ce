name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: rust
        run: sed -n 's/^rust-version = "\(.*\)"/version=\1/p' Cargo.toml >>"$GITHUB_OUTPUT"
      # On Linux it builds against glibc 2.28, so that the program also starts on old systems.
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: ${{ steps.rust.outputs.version }}
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out wheels
      - name: Check that the program is the tagged version, and works here
        run: |
          test "$("target/$TARGET/release/provegreen" --version)" = "provegreen ${GITHUB_REF_NAME#v}"
          "target/$TARGET/release/provegreen" demo
      - run: |
          scripts/archive "target/$TARGET/release/provegreen" "provegreen-$GITHUB_REF_NAME-$TARGET"
          cp wheels/*.whl .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: provegreen-*

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Pack the four programs for npm
        run: |
          for archive in provegreen-*.tar.gz; do tar -xzf "$archive" -C "$RUNNER_TEMP"; done
          built=$RUNNER_TEMP/provegreen-$GITHUB_REF_NAME
          scripts/npm-package \
            "linux-x64=$built-x86_64-unknown-linux-gnu/provegreen" \
            "linux-arm64=$built-aarch64-unknown-linux-gnu/provegreen" \
            "darwin-x64=$built-x86_64-apple-darwin/provegreen" \
            "darwin-arm64=$built-aarch64-apple-darwin/provegreen"
      - run: sha256sum provegreen-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --verify-tag provegreen-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
