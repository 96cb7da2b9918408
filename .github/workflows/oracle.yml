name: Oracle

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed that a failed run printed. Leave it empty for a fresh one.

permissions:
  contents: read

jobs:
  oracle:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install nox
      - run: nox -s oracle
        env:
          TAILRACE_TEST_SEED: ${{ inputs.seed }}
