# Written once by install-gates, and yours to edit. Turn on "Pipelines must succeed".
gates:
  stage: test
  image: node:20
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
      git checkout --quiet --detach "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      gates=$(mktemp -d)
      git cat-file blob "refs/remotes/$target:.gates/ci.sh" >"$gates/ci.sh" 2>/dev/null ||
        git cat-file blob HEAD:.gates/ci.sh >"$gates/ci.sh"
    - sh "$gates/ci.sh" scope "$target" --summary gates-summary.md
    # Set up what the checks need here, and no earlier: from here on, the branch's own code runs.
    - npm ci
    - sh "$gates/ci.sh" verdict "$target" --summary gates-summary.md
  artifacts:
    when: always
    expose_as: Gates summary
    paths: [gates-summary.md]
