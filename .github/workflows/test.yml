name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  # The oldest Rust that Cargo.toml allows.
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      # A filter that matches no test would pass, so the count is checked too.
      - name: Golden caches give the same bytes
        run: |
          cargo test --locked --test cb caches::frozen:: | tee "$RUNNER_TEMP/golden.log"
          grep --quiet 'test result: ok. [1-9]' "$RUNNER_TEMP/golden.log"
      - run: .ci/run

  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: cargo xtask install-check
      - name: The Docker image answers
        run: |
          docker build -f packaging/docker/Dockerfile -t context-bridge .
          mkdir "$RUNNER_TEMP/ecosystem"
          echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"bridge_register","arguments":{"name":"cb","path":"/workspace","exposes":["contracts"]}}}' |
            docker run -i --rm --user "$(id -u):$(id -g)" -v "$PWD:/workspace" -v "$RUNNER_TEMP/ecosystem:/ecosystem" context-bridge
          grep /workspace "$RUNNER_TEMP/ecosystem/ecosystem.json"
