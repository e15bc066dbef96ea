name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  checks:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  tests:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: ./dev test

  wheels:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ./dev package
      - run: ./dev package linux-aarch64 macos-arm64 windows-x86_64
      - run: python3 .ci/same_answers.py write build/package/answers.json "$PWD/build/wheels/native/inspect"
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            build/package/etinspect*
            build/package/answers.json

  installed:
    needs: wheels
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: packages
      - run: pip install --no-index --find-links packages etinspect
      - run: python .ci/same_answers.py check packages/answers.json inspect
      - run: pip install 'executorch~=1.6.0'
      - run: python .ci/record_test.py
      - run: python .ci/values_test.py
