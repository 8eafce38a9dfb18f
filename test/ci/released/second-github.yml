# Written once by install-gates, and yours to edit. Make "gates" a required status check.
name: gates

on:
  pull_request:
    # GitHub reports a change of target as an edit, like a change of title.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read

concurrency:
  group: gates-${{ github.ref }}
  # After an edit of the title or description, the new run waits for the current one and reuses its pass.
  cancel-in-progress: ${{ github.event.action != 'edited' || github.event.changes.base != null }}

jobs:
  gates:
    # A merge queue waits for this job, and takes a skipped one as passed: each pull request was judged before it joined.
    # Do not skip it for an edit: that would replace a failure with a pass.
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      # Before the checkout, because this action starts yarn, which would obey the branch's settings.
      - uses: actions/setup-node@v7
        with:
          node-version: 20
          package-manager-cache: false
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Judge scope, approvals and ADRs
        id: scope
        run: |
          mkdir "$RUNNER_TEMP/gates"
          git cat-file blob "refs/remotes/origin/$GITHUB_BASE_REF:.gates/ci.sh" >"$RUNNER_TEMP/gates/ci.sh" 2>/dev/null ||
            git cat-file blob HEAD:.gates/ci.sh >"$RUNNER_TEMP/gates/ci.sh"
          sh "$RUNNER_TEMP/gates/ci.sh" scope "origin/$GITHUB_BASE_REF" --format github
          echo "commits=$(git rev-parse HEAD)-$(git rev-parse "refs/remotes/origin/$GITHUB_BASE_REF")" >>"$GITHUB_OUTPUT"
      # The entry is saved only when the whole job passes.
      - name: Look for an earlier pass of these commits
        id: passed
        uses: actions/cache@v6
        with:
          path: ${{ runner.temp }}/gates/verdict
          key: gates-${{ steps.scope.outputs.commits }}
      # Set up what the checks need here, and no earlier: from here on, the branch's own code runs.
      - if: github.event.action != 'edited' || steps.passed.outputs.cache-hit != 'true'
        run: npm ci
      - name: Run the checks
        if: github.event.action != 'edited' || steps.passed.outputs.cache-hit != 'true'
        run: sh "$RUNNER_TEMP/gates/ci.sh" verdict "origin/$GITHUB_BASE_REF" --format github
