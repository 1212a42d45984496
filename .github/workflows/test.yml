name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  prepare:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run

  more:
    name: ${{ matrix.script }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { script: test-lowest, python: "3.10" }
          - { script: test-upstream-patch, python: "3.12" }
          - { script: test-ecosystem, python: "3.12" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: matrix.script == 'test-ecosystem'
        uses: temporalio/setup-temporal@v0
        with:
          version: v1.7.0
      - run: pip install --quiet hatch
      - run: hatch run ${{ matrix.script }}
