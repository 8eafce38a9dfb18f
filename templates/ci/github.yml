# Written by install-gates, and yours to edit. Make "gates" a required status check; with reviewers, "gates/verdict" instead.
name: gates

on:
  pull_request:
    # GitHub reports a change of target as an edit, like a change of title.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read
  pull-requests: read

concurrency:
  group: gates-${{ github.event.pull_request.number || github.ref }}
  # After a review or an edit of the description, the new run waits for the current one and reuses its results.
  cancel-in-progress: ${{ github.event.action == 'synchronize' || github.event.changes.base != null }}

jobs:
  # Give this job no `if`: a skipped job counts as passed.
  gates:
    runs-on: ubuntu-latest
    steps:
      # Before the checkout, because this action starts yarn, which would obey the branch's settings.
      - uses: actions/setup-node@v7
        with:
          node-version: __NODE__
          package-manager-cache: false
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
          # __IF_SUBMODULES__
          submodules: recursive
          # __END__
      - name: Judge scope, approvals and ADRs
        id: scope
        env:
          BRANCH: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
          GATES_PULL_REQUEST: ${{ github.event.pull_request.number }}
          # Only this step has the token, and none of the branch's code has run yet.
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          target="origin/${BRANCH#refs/heads/}"
          mkdir "$RUNNER_TEMP/gates"
          git cat-file blob "refs/remotes/$target:.gates/ci.sh" >"$RUNNER_TEMP/gates/ci.sh" 2>/dev/null ||
            git cat-file blob HEAD:.gates/ci.sh >"$RUNNER_TEMP/gates/ci.sh"
          sh "$RUNNER_TEMP/gates/ci.sh" scope "$target" --format github
          echo "target=$target" >>"$GITHUB_OUTPUT"
          echo "key=gates-$(cat "$RUNNER_TEMP/gates/key" 2>/dev/null)" >>"$GITHUB_OUTPUT"
      - name: Look for earlier results of this commit
        id: known
        uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/gates/run.json
          key: ${{ steps.scope.outputs.key }}
      # A review changes no result. Any other run, and "Re-run", tries a failed check again.
      - name: Look for an earlier failure of this commit
        id: failed
        if: github.event_name == 'pull_request_review' && github.run_attempt == '1'
        uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/gates/failure.json
          key: failed-${{ steps.scope.outputs.key }}
      # Set up what the checks need here, and no earlier: from here on, the branch's own code runs.
      # __SETUP__
      - name: Run the checks
        env:
          TARGET: ${{ steps.scope.outputs.target }}
          GATES_PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: sh "$RUNNER_TEMP/gates/ci.sh" verdict "$TARGET" --format github
      # There is a file to keep only if the checks passed.
      - name: Keep the results for a review
        if: ${{ !cancelled() && steps.known.outcome == 'success' && steps.known.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v6
        with:
          path: ${{ runner.temp }}/gates/run.json
          key: ${{ steps.scope.outputs.key }}
      - name: Keep a failure for a review
        if: ${{ failure() && steps.known.outcome == 'success' && steps.failed.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v6
        with:
          path: ${{ runner.temp }}/gates/failure.json
          key: failed-${{ steps.scope.outputs.key }}
