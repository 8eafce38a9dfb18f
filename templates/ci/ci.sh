#!/bin/sh
# Written by install-gates, and renewed by each upgrade. The CI job copies it from the target to an empty folder.
#   ci.sh scope TARGET [FLAG…]     fetches the target's verifier, and judges all but the checks
#   ci.sh verdict TARGET [FLAG…]   gives the whole verdict
#   ci.sh known TARGET             succeeds if the job's cache has the results for this commit
#   ci.sh status TARGET COMMIT     sets the status gates/verdict, from GATES_CONCLUSION and its own verdict
#   ci.sh attest TARGET STEP …     after a merge: find, test or record
# TARGET is a remote-tracking branch such as origin/main. With GATES_PULL_REQUEST set to its number, reviews count.
set -eu
step=$1 target=$2
shift 2
folder=$(cd "$(dirname "$0")" && pwd)
package=$folder/node_modules/install-gates

stop() {
  printf '✖ %s\n\n  %s\n' "$1" "$2" >&2
  exit 2
}

has() { git cat-file -e "$commit:$1" 2>/dev/null; }
show() { git cat-file blob "$commit:$1"; }
launcher_setting() { show .husky/gates | tr -d "'\\\\\r" | sed -n "s/^gates_$1=//p"; }
gates() { node "$package/bin/gates.js" "$@"; }
verify() {
  [ -z "${GATES_PULL_REQUEST-}" ] || set -- --pull-request "$GATES_PULL_REQUEST" "$@"
  [ "${GITHUB_EVENT_NAME-}" != merge_group ] || set -- --queued "$@"
  gates verify --base "$target" --job "$folder" "$@"
}

# From the project's package.json, else from the launcher's command for a repository that has none.
declared_spec() {
  case $(launcher_setting fix) in
    npx*) launcher_setting fix | sed 's/.* --package=//; s/ gates arm$//; s/^install-gates@//' ;;
    *) show "${project}package.json" | node -p '
      const manifest = JSON.parse(fs.readFileSync(0, "utf8").trim());
      ({ ...manifest.devDependencies, ...manifest.dependencies })["install-gates"] ?? ""' ;;
  esac
}

lock_files() {
  for lock in pnpm-lock.yaml yarn.lock bun.lock npm-shrinkwrap.json package-lock.json; do
    if has "$project$lock"; then show "$project$lock"; elif has "$lock"; then show "$lock"; fi
  done
}

# Writes a project with one dependency, pinned to the version and checksum in the first lock file that has them.
write_project() {
  lock_files | node -e '
    const [folder, spec] = process.argv.slice(1);
    const entries = [
      /^ {2}.?install-gates@.*\n.*resolution.*/, // pnpm
      /^"?install-gates@.*(\n .*)+/, // yarn
      /^ +"install-gates": \[.*/, // bun
      /"node_modules\/install-gates": \{[^}]*/, // npm
    ];
    const locks = fs.readFileSync(0, "utf8").replaceAll("\r", "");
    const [entry = ""] = locks.match(new RegExp(entries.map(({ source }) => source).join("|"), "m")) ?? [];
    const find = (pattern) => entry.match(pattern)?.[1];
    const version = find(/\bversion"?:? *"?(\d[\w.+-]*)/) ?? find(/install-gates@(\d[\w.+-]*)/);
    const integrity = version && find(/(sha512-[\w+/=]+)/);
    const write = (name, value) => fs.writeFileSync(path.join(folder, name), JSON.stringify(value));
    write("package.json", { dependencies: { "install-gates": version ?? spec } });
    const packages = { "node_modules/install-gates": { version, integrity } };
    if (integrity) write("package-lock.json", { lockfileVersion: 3, packages });
  ' -- "$folder" "$1"
}

# Reads git objects only, and runs npm outside the checkout, so the branch's files cannot affect it.
fetch_verifier() {
  commit=$(git rev-parse --quiet --verify "refs/remotes/$target^{commit}") ||
    stop "The target $target is not fetched" 'Have the job fetch every branch with its whole history.'
  has .gates/config.json || {
    echo "$target has no gates yet, so the verifier is this branch's own"
    commit=$(git rev-parse HEAD)
  }
  mkdir -p "$package"
  launcher_setting fix >"$folder/setup"
  home=$(launcher_setting home)
  project=${home%node_modules/install-gates}
  if [ "$home" = . ]; then
    # The repository is install-gates itself.
    git archive "$commit" | tar -xf - -C "$package"
    (cd "$package" && npm ci --include=dev --no-audit --no-fund)
    return
  fi
  spec=$(declared_spec)
  case $spec in
    '') stop "$target has gates, but names no version of install-gates" 'Run this there, and commit: git gates install' ;;
    *.gates/install-gates-*.tgz) show ".gates/${spec##*/}" | tar -xzf - -C "$package" --strip-components=1 ;;
    */*) stop "$target gets install-gates from a URL or a folder" 'Run this there, and commit: git gates install' ;;
    *)
      write_project "$spec"
      if has "$project.npmrc"; then show "$project.npmrc" >"$folder/.npmrc"; fi
      (cd "$folder" && npm install --legacy-peer-deps --no-audit --no-fund)
      ;;
  esac
}

# The logs are lost with the runner, so print them. No line may read as a workflow command, which starts with :: or contains ##[.
show_logs() {
  for log in "$(git rev-parse --git-common-dir)"/gates/logs/*.log; do
    [ ! -f "$log" ] || { echo "${log##*/}" && tail -n 2000 "$log" && echo; } |
      LC_ALL=C tr -d '\r' | LC_ALL=C sed 's/^/| /; s/##\[/## [/g'
  done
}

case $step in
  scope)
    fetch_verifier
    # A pass leaves the summary and the annotations to the verdict step.
    if verify --skip-checks >/dev/null 2>&1; then
      echo '✔ Nothing stands in the way of the checks, which come next'
      exit
    fi
    verify --skip-checks "$@"
    stop 'The verifier failed once and then passed' 'Run the job again.'
    ;;
  known) [ -s "$folder/key" ] && grep -qsF "$(cat "$folder/key")" "$folder/run.json" ;;
  verdict)
    status=0
    verify "$@" >"$folder/verdict" || status=$?
    [ "$status" = 0 ] || show_logs
    cat "$folder/verdict"
    exit "$status"
    ;;
  status)
    fetch_verifier
    [ "${GATES_EVENT-}" != merge_group ] || set -- "$@" --queued
    gates verify "$@" --post-status "${GATES_CONCLUSION:-unknown}"
    ;;
  attest)
    [ "$1" = test ] || fetch_verifier
    status=0
    gates attest --job "$folder" --step "$@" || status=$?
    [ "$status" = 0 ] || show_logs
    exit "$status"
    ;;
  *) stop "ci.sh has no step called $step" 'Renew the job: git gates install --ci' ;;
esac
