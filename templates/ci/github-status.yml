# Written by install-gates. Make "gates/verdict" the required status check: unlike a job's own status, it follows the latest run.
# This job has write access, also for forks. Never check out or run a pull request's code in it.
name: gates-status

on:
  workflow_run:
    workflows: [gates]
    types: [requested, completed]

permissions:
  contents: read
  pull-requests: read
  statuses: write

concurrency:
  group: gates-status-${{ github.event.workflow_run.head_sha }}

jobs:
  status:
    runs-on: ubuntu-latest
    env:
      COMMIT: ${{ github.event.workflow_run.head_sha }}
      GATES_RUN_URL: ${{ github.event.workflow_run.html_url }}
    steps:
      # This comes first, so that an earlier pass outlasts neither a new run nor a failure of the steps below.
      - name: Mark the verdict as pending
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          echo "Authorization: Bearer $GITHUB_TOKEN" | curl --silent --show-error --fail --retry 2 --output /dev/null \
            --header @- --header 'Content-Type: application/json' \
            --data "{\"context\": \"gates/verdict\", \"state\": \"pending\", \"target_url\": \"$GATES_RUN_URL\"}" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/statuses/$COMMIT"
      - if: github.event.action == 'completed'
        uses: actions/setup-node@v7
        with:
          node-version: __NODE__
          package-manager-cache: false
      - if: github.event.action == 'completed'
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - if: github.event.action == 'completed'
        name: Set the verdict
        env:
          BRANCH: ${{ github.event.repository.default_branch }}
          GATES_CONCLUSION: ${{ github.event.workflow_run.conclusion }}
          GATES_EVENT: ${{ github.event.workflow_run.event }}
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          mkdir "$RUNNER_TEMP/gates"
          git cat-file blob "refs/remotes/origin/$BRANCH:.gates/ci.sh" >"$RUNNER_TEMP/gates/ci.sh"
          sh "$RUNNER_TEMP/gates/ci.sh" status "origin/$BRANCH" "$COMMIT"
