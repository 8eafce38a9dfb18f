# Written by install-gates, and yours to edit. Turn on "Pipelines must succeed".
gates:
  stage: __STAGE__
  image: node:__NODE__
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  # A default before_script or cache would put the branch's code ahead of the verifier.
  inherit:
    default: [tags]
    variables: false
  variables:
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
  script:
    - |
      # In a fork's pipeline, origin is the fork. A merged results pipeline starts on GitLab's merge commit.
      target="target/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      git fetch --quiet --no-tags "${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}$CI_MERGE_REQUEST_PROJECT_PATH.git" \
        "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/$target"
      root=$PWD gates=$(mktemp -d)
      # The cache holds the results of this merge request's last run. A file that the branch commits there is not that.
      git ls-files --error-unmatch .gates-run.json >/dev/null 2>&1 || mv .gates-run.json "$gates/run.json" 2>/dev/null || true
      git checkout --quiet --detach "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      git cat-file blob "refs/remotes/$target:.gates/ci.sh" >"$gates/ci.sh" 2>/dev/null ||
        git cat-file blob HEAD:.gates/ci.sh >"$gates/ci.sh"
      verdict() {
        status=0
        sh "$gates/ci.sh" verdict "$target" --summary gates-summary.md || status=$?
        cp "$gates/run.json" "$root/.gates-run.json" 2>/dev/null || true
        return "$status"
      }
    - sh "$gates/ci.sh" scope "$target" --summary gates-summary.md
    - if [ -f "$gates/run.json" ] && sh "$gates/ci.sh" known "$target"; then verdict; exit; fi
    - unset GITLAB_TOKEN
    # Set up what the checks need here, and no earlier: from here on, the branch's own code runs.
    # __SETUP__
    - verdict
  cache:
    key: gates-$CI_MERGE_REQUEST_IID
    when: always
    paths: [.gates-run.json]
  artifacts:
    when: always
    expose_as: Gates summary
    paths: [gates-summary.md]

# After a merge, these two test what landed, and note that and the reviews for the audit.
.gates-attest:
  stage: __STAGE__
  image: node:__NODE__
  rules:
    - if: __ON_TARGET__
  allow_failure: true
  inherit:
    default: [tags]
    variables: false
  variables:
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
  before_script:
    - |
      target="target/$CI_COMMIT_BRANCH"
      git update-ref "refs/remotes/$target" HEAD
      root=$PWD gates=$(mktemp -d)
      git cat-file blob HEAD:.gates/ci.sh >"$gates/ci.sh"

gates-test:
  extends: .gates-attest
  needs: []
  script:
    - sh "$gates/ci.sh" attest "$target" find --since "$CI_COMMIT_BEFORE_SHA"
    - unset GITLAB_TOKEN
    # Set up what the checks need here, as above.
    # __SETUP__
    - sh "$gates/ci.sh" attest "$target" test || status=$?
    - cp "$gates/results" "$root/gates-results.txt"
    - exit "${status:-0}"
  artifacts:
    when: always
    paths: [gates-results.txt]

# Add a protected variable GATES_PUSH_TOKEN (write_repository) for the environment gates-notes alone.
# This job then has write access. Never run the project's code in it.
gates-record:
  extends: .gates-attest
  needs: [gates-test]
  environment:
    name: gates-notes
    action: access
  script:
    - cp gates-results.txt "$gates/results" || true
    - sh "$gates/ci.sh" attest "$target" record --since "$CI_COMMIT_BEFORE_SHA" --push
