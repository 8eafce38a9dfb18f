# Written once by install-gates, and yours to edit. Make "gates" a required status check.
name: gates

on:
  pull_request:
    # A change of target is an edit.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read

concurrency:
  group: gates-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gates:
    # A merge queue waits for this job, and takes a skipped one as passed: each request was judged before it joined.
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      # Before the checkout, because this action starts yarn, which would obey the branch's settings.
      - uses: actions/setup-node@v6
        with:
          node-version: 20
          package-manager-cache: false
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Judge scope, approvals and ADRs
        run: |
          mkdir "$RUNNER_TEMP/gates"
          git cat-file blob "refs/remotes/origin/$GITHUB_BASE_REF:.gates/ci.sh" >"$RUNNER_TEMP/gates/ci.sh" 2>/dev/null ||
            git cat-file blob HEAD:.gates/ci.sh >"$RUNNER_TEMP/gates/ci.sh"
          sh "$RUNNER_TEMP/gates/ci.sh" scope "origin/$GITHUB_BASE_REF" --format github
      # Set up what the checks need here, and no earlier: from here on, the branch's own code runs.
      - run: npm ci
      - name: Run the checks
        run: sh "$RUNNER_TEMP/gates/ci.sh" verdict "origin/$GITHUB_BASE_REF" --format github
