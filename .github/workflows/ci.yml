name: CI

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    name: ${{ matrix.session }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        session: [tests-3.11, lowest, lint, types, wheels, install, docs, workflows, ray]
        include:
          - { session: tests-3.12, python: "3.12" }
          - { session: tests-3.13, python: "3.13" }
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # pip cannot install from a shallow clone.
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python || '3.11' }}
      - run: python -m pip install nox==2026.12.24
      - if: matrix.session == 'workflows'
        uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      - if: matrix.session == 'ray' # Its tests run in a network namespace of their own.
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: nox -s "$SESSION"
        env:
          SESSION: ${{ matrix.session }}

  image:
    name: image
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: python3 ci/images.py --variants=cpu
