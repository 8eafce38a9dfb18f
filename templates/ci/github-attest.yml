# Written by install-gates, and yours to edit. After a merge it tests what landed, and notes that and the reviews for the audit.
name: gates-attest

on:
  push:
    branches: __TARGETS__

permissions:
  contents: read
  pull-requests: read

jobs:
  test:
    runs-on: ubuntu-latest
    outputs:
      results: ${{ steps.results.outputs.results }}
    steps:
      - uses: actions/setup-node@v7
        with:
          node-version: __NODE__
          package-manager-cache: false
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
          # __IF_SUBMODULES__
          submodules: recursive
          # __END__
      - name: Find what landed
        env:
          BEFORE: ${{ github.event.before }}
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          mkdir "$RUNNER_TEMP/gates"
          git cat-file blob "refs/remotes/origin/$GITHUB_REF_NAME:.gates/ci.sh" >"$RUNNER_TEMP/gates/ci.sh"
          sh "$RUNNER_TEMP/gates/ci.sh" attest "origin/$GITHUB_REF_NAME" find --since "$BEFORE"
      # Set up what the checks need here, as in gates.yml.
      # __SETUP__
      - name: Run the checks
        run: sh "$RUNNER_TEMP/gates/ci.sh" attest "origin/$GITHUB_REF_NAME" test
      - name: Hand the results over
        id: results
        if: ${{ !cancelled() }}
        run: echo "results=$(base64 <"$RUNNER_TEMP/gates/results" | tr -d '\n')" >>"$GITHUB_OUTPUT"

  # This job has write access. Never run the project's code in it.
  record:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: read
    steps:
      - uses: actions/setup-node@v7
        with:
          node-version: __NODE__
          package-manager-cache: false
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Push the note
        env:
          BEFORE: ${{ github.event.before }}
          RESULTS: ${{ needs.test.outputs.results }}
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          gates=$(mktemp -d)
          git cat-file blob "refs/remotes/origin/$GITHUB_REF_NAME:.gates/ci.sh" >"$gates/ci.sh"
          echo "$RESULTS" | base64 -d >"$gates/results"
          sh "$gates/ci.sh" attest "origin/$GITHUB_REF_NAME" record --since "$BEFORE" --push
