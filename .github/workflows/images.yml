# docs/containers.md describes the tags, and the variables that a fork may set.
name: Images

on:
  schedule:
    - cron: "43 2 * * *"
  push:
    branches: ["r[0-9]+.[0-9]*"]
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: false

jobs:
  images:
    name: Build, try out and push
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
      packages: write # To push with the job's own token.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: >-
          python3 ci/images.py
          --variants="$VARIANTS" --packages="$PACKAGES" --base="$BASE"
          --ref="$GITHUB_REF" --default-branch="$DEFAULT_BRANCH"
          --source="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          --push="$REGISTRY/$GITHUB_REPOSITORY" --user="$GITHUB_ACTOR"
        env:
          VARIANTS: ${{ vars.IMAGE_VARIANTS }}
          PACKAGES: ${{ vars.IMAGE_PACKAGES }}
          BASE: ${{ vars.IMAGE_BASE }}
          # A schedule always runs on the default branch, and its event need not name that.
          DEFAULT_BRANCH: ${{ github.event_name == 'schedule' && github.ref_name || github.event.repository.default_branch }}
          REGISTRY: ${{ vars.IMAGE_REGISTRY || 'ghcr.io' }}
          REGISTRY_TOKEN: ${{ github.token }}
