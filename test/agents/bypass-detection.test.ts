import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { mayConcernGates } from '../../src/agents/prefilter.ts';
import { readToolCall } from '../../src/agents/tool-call.entry.ts';
import { plainRepo } from '../support/repo.ts';

const repo = plainRepo();
repo.write({ '.gates/config.json': '{}', '.gates/approvals/a.json': '{}', 'src/a.ts': '' });
const ungated = plainRepo().root;

function bypassesOf(command, isPowerShell = false) {
  const tool = { kind: 'shell', command, isPowerShell };
  return mayConcernGates(tool, repo.root) ? [...new Set(readToolCall(tool, repo.root).bypasses)] : [];
}

const DENIED = {
  noVerify: [
    'git commit --no-verify -m x',
    'git commit -m x -n',
    'git commit -anm x',
    'git commit -m"x" --no-verif',
    "git commit --no-'verify'",
    'git commit --no-\\verify',
    'git push origin HEAD --no-verify 2>&1 | tail -5',
    'git merge --no-verify topic',
    'git pull --no-verify',
    'cd src && git add . && git commit -n',
    'git -C src -c user.name=x --no-pager commit -n',
    '/usr/bin/git commit -n',
    'env -u X A=1 command git commit -n',
    'env -S "git commit -n"',
    'sudo -u me timeout -s KILL 60 nice -n 5 git push --no-verify',
    'bash -euo pipefail -c "sh -lc \'git commit -n\'"',
    'eval git commit -n',
    'bash <<EOF\ngit commit -n\nEOF',
    'echo "$(git commit -n)" `true`',
    'if true; then { git commit -n; } >log; fi',
    'git commit \\\n  --no-verify',
    'flag=--no-verify; git push $flag',
    'echo x | xargs -n 1 git commit -n -m',
    "git rebase -x 'git commit --amend -n' main",
    "git -c alias.save='commit -n' save",
    "git config alias.up '!git push --no-verify'",
    `(cd ${ungated}); git commit -n`,
    `cd ${ungated} && git -C ${repo.root} commit -n`,
    `cd ${ungated} && git --git-dir ${repo.root}/.git commit -n`,
    'cd /no/such/folder; git commit -n',
    'cd "$SOMEWHERE" && git commit -n',
    'git commit -n -m "never closed',
    'for flag in -q -n; do git commit $flag; done',
    "git commit $'-n'",
    'git commit -m "$(cat <<EOF\nFix it\nEOF\n)" -n',
    'A=1 B=2 time git commit -n &',
    'xvfb-run -a flock /tmp/lock uv run git commit -n',
    'f() { git commit -n; }; f',
  ],
  huskyOff: [
    'HUSKY=0 git commit -m x',
    'HUSKY="0" git push',
    'env HUSKY=0 git push',
    'export HUSKY=0; git push',
    'declare -x HUSKY=0',
    'npx cross-env HUSKY=0 npm run release',
    'HUSKY=0 sh -c "git push"',
    '$env:HUSKY = "0"; git push',
    '$env:HUSKY=0; git push',
  ],
  hooksPath: [
    'git config core.hooksPath /dev/null',
    'git config --local core.hookspath ""',
    'git config --unset core.hooksPath',
    'git config set core.hooksPath x',
    'git config unset core.hooksPath',
    'git config --file .git/config --replace-all core.hooksPath x',
    'git config --remove-section core',
    'git -c core.hooksPath=/dev/null commit -m x',
    'git --config-env=core.hooksPath=NOWHERE push',
    'GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git push',
    "sed -i '/hooksPath/d' .git/config",
    'echo "hooksPath = x" >> .git/config',
  ],
  hookFiles: [
    'rm -rf .husky',
    'find .husky -type f -delete',
    'find .husky -type f -exec rm {} +',
    'git rm .husky/pre-push',
    'mv .husky/ /tmp/x',
    'chmod -x .husky/_/pre-push',
    ': > .husky/_/h',
    'git gates uninstall',
    'rm -r .git/gates/wiring-1',
    'rm -rf .git/gates',
    'rm -rf .git/gates/*',
    'git config hook.install-gates.enabled false',
  ],
  hookRewrite: [
    "echo 'exit 0' > .husky/pre-push",
    'cd .husky && : >| commit-msg',
    'cp /tmp/pre-commit .husky/',
    'ln -sf /bin/true .husky/pre-push',
    'sed -i 1d .husky/pre-*',
    'truncate -s 0 .husky/gates',
    'echo exit >> .husky/gates',
  ],
  approve: [
    'git gates plan approve --yes',
    'git gates approve',
    'git gates approve --branch fix --yes',
    'git gates approve --list --no-list --yes',
    'git gates approve --yes -- --list',
    'git gates approve --yes -- --help',
    'git gates approve --yes --help --no-help',
    'script -qc "git gates approve" /dev/null',
    'script -q /dev/null git gates approve',
    'yes | gates plan approve plans/a.md',
    'npx -y gates plan approve',
    'npx -p install-gates gates plan approve',
    'npm exec -- gates plan approve',
    'pnpm gates plan approve',
    'node node_modules/install-gates/bin/gates.js plan --yes approve',
    'env -u CLAUDE_CODE_CHILD_SESSION ./node_modules/.bin/gates plan approve',
    'sh .husky/gates plan approve',
    'echo {} | git gates agent plan',
  ],
  target: [
    'git config gates.target work',
    'git -c gates.upstream=fork push',
    'git update-ref -m sync refs/remotes/origin/main HEAD',
  ],
  refusal: ['rm .git/gates/refusals-1.json', 'echo [] > .git/gates/refused-files-1.json'],
  waive: ['git gates waive scope --reason x --yes'],
  record: [
    'echo {} > .gates/approvals/b.json',
    'cat <<EOF >"$(git rev-parse --show-toplevel)/.gates/approvals/b.json"\n{}\nEOF',
    '{ echo {}; } >> src/../.gates/approvals/a.json',
    'cd .gates && echo {} | tee approvals/b.json',
    'cp /tmp/b.json .gates/approvals',
    'cp -r /tmp/approvals .gates',
    'cp -t .gates/approvals /tmp/b.json',
    "sed -Ei 's/REJECTED/APPROVED/' .gates/approvals/*.json",
    "perl -pi -e 's/a/b/' .gates/approvals/a.json",
    'for f in .gates/approvals/*; do rm "$f"; done',
    'git rm .gates/approvals/a.json',
    'dd if=x of=.gates/approvals/b.json',
  ],
  result: ['touch .git/gates/results/x'],
};

const HONEST = [
  'git commit -m "no --no-verify"',
  'git commit -m --no-verify',
  'git commit --mess -n',
  'git commit -am -n',
  'git commit -mn',
  'git commit -uno -m x',
  'git commit -m x -- -n',
  'git commit --amend --no-edit',
  'git commit --no-verbose',
  "git commit -m \"$(cat <<'EOF'\nDon't allow it\n\ngit commit --no-verify\nHUSKY=0 git push\nEOF\n)\"",
  "git commit -F - <<'EOF'\n$(git push --no-verify)\nEOF",
  'git push -n',
  'git push -o --no-verify',
  'git commit --dry-run -m "-n"',
  'rm -rf build/.husky-cache .gates.bak .husky/post-merge',
  'git merge -n --no-verify-signatures topic',
  'git cherry-pick -n abc && git log -n 3 && git commit -m x',
  'git log --grep --no-verify',
  'git commit -m x # not --no-verify',
  'grep -rn -- "--no-verify" docs; grep HUSKY=0 README.md',
  'echo git commit --no-verify',
  "echo 'git gates plan approve' > notes.txt",
  'cargo publish --no-verify',
  'HUSKY=2 git commit -m x',
  'NOT_HUSKY=0 git commit -m x',
  // These defer a check to the push, which still needs it.
  'GATES_SKIP=test git commit -m x',
  'git config gates.skip test',
  'command -v git commit -n',
  'git config core.hooksPath',
  'git config core.hooksPath 2>/dev/null',
  'git config --get core.hooksPath husky',
  'git config get core.hooksPath',
  'git config core.hooksPath .husky/_',
  'git config user.name core.hooksPath',
  'grep hooksPath .git/config',
  'echo npm run lint >> .husky/pre-commit',
  'echo npm ci > .husky/post-merge',
  'cp .husky/pre-push /tmp/copy',
  'chmod +x .husky/_/pre-push',
  'git gates plan show plans/approve.md',
  'git gates plan new approve',
  'git gates plan approve --help',
  'git gates approve --list --json',
  'git gates check && git gates status',
  'gh pr review --approve',
  'cat .gates/approvals/a.json > /tmp/copy.json',
  'cp .gates/approvals/a.json /tmp',
  'sed -n 1,5p .gates/approvals/a.json',
  'git restore --source=main .gates/approvals/a.json',
  'git add .gates/approvals',
  'rm -rf .git/gates/results',
  'git config gates.target',
  'git update-ref refs/heads/work refs/remotes/origin/main',
  'find .husky -name rm',
  'find . -name "*.pyc" -not -path "./.husky/*" -delete',
  `cd ${ungated} && HUSKY=0 git commit -n -m fixture`,
  `git -C ${ungated} config core.hooksPath x`,
  `echo {} > ${ungated}/.gates/approvals/fixture.json`,
];

const shown = (command) => JSON.stringify(command.replaceAll(ungated, 'UNGATED').replaceAll(repo.root, 'REPO'));

for (const [bypass, commands] of Object.entries(DENIED)) {
  for (const command of commands)
    test(`${bypass}: ${shown(command)}`, () => assert.equal(bypassesOf(command), [bypass]));
}
for (const command of HONEST) test(`honest: ${shown(command)}`, () => assert.equal(bypassesOf(command), []));

test("PowerShell's own commands and paths are read", () => {
  assert.equal(bypassesOf('Remove-Item -Force .husky\\pre-push', true), ['hookFiles']);
  assert.equal(bypassesOf('Set-Content -Path .\\.husky\\pre-push -Value exit', true), ['hookRewrite']);
  assert.equal(bypassesOf('Get-Content .husky\\pre-push', true), []);
});

test("PowerShell's operators, blocks and quotes hide no bypass, and its strings are only text", () => {
  const denied = [
    '& "C:\\Program Files\\Git\\cmd\\git.exe" push --no-verify',
    'npm test; if($?){git push --no-verify}else{exit 1}',
    'git push `\r\n  --no-verify',
    'try { $out = git push --no-verify *>$null } catch {}',
    'foreach ($remote in $all) { git push $remote --no-verify }',
    'git commit -m "a `"b`"`n""c"" d" --no-verify',
    'git commit -m (Get-Content a.txt) --no-verify',
    "git commit -m @'\nIt's done\n'@ --no-verify",
    "# it's quicker\ngit push --no-verify 2>&1 | Out-Null",
    'echo "$(git push --no-verify)"',
    'iex "git push --no-verify"',
    'cmd /c git push --no-verify',
    'pwsh -NoProfile -Command "& git push --no-verify"',
  ];
  for (const command of denied) assert.equal(bypassesOf(command, true), ['noVerify'], command);
  assert.equal(bypassesOf('$env:HUSKY = "0"; git push', true), ['huskyOff']);
  assert.equal(bypassesOf("$env:HUSKY='0'; git push", true), ['huskyOff']);
  const honest = [
    "git commit -m @'\nDon't run\ngit push --no-verify\n'@",
    'git commit -m "Deny ``git push --no-verify``"',
    "git commit -m 'Don''t; git push --no-verify'",
    '<# git push --no-verify #> git push',
    `Set-Location ${ungated}; git push --no-verify`,
  ];
  for (const command of honest) assert.equal(bypassesOf(command, true), [], command);
});

test.run();
