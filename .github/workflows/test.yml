# The main suite on each platform. The other suites need Debian and root: see .ci/run.
name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: ["20.19", "24"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      HUSKY: "0"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          # The upgrade test builds the earlier releases.
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # On Windows these run in PowerShell, as they would for a user.
      - run: npm ci
      - run: npm test
