import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkScript, fatalMask, fatalMaskIn, readCommand, stepsOf } from '../../src/checks/masking.ts';
import { parseConfig } from '../../src/config/read.ts';

import { examineChecks } from '../../src/install/doctor/checks.ts';
import { configWith } from '../support/evidence.ts';
import { json } from '../support/install.ts';
import { testWith } from '../support/platform.ts';
import { plainRepo } from '../support/repo.ts';
import { type Files, tempFolder, writeFiles } from '../support/sandbox.ts';

function repoWith(files: Files) {
  const root = tempFolder();
  writeFiles(root, files);
  return { root, gitDir: root, commonDir: root };
}

function read(text: string, files: Files = {}) {
  const config = configWith({ checks: { test: { run: `: PATH=; ${text}` } } });
  const repo = repoWith(files);
  const steps = stepsOf(checkScript(repo.root, text));
  const kinds = new Set(steps.flatMap(({ mask }) => mask?.kind ?? []));
  const watches = examineChecks(repo, config).some(({ code }) => code === 'install/watch-mode');
  return steps.length > 0 ? [...kinds, ...(watches ? ['watch'] : [])].join() : 'no-op';
}

const script = (test: string, more = {}) => ({ 'package.json': json({ scripts: { test, ...more } }) });

const CASES: [command: string, expected: string, files?: Files][] = [
  ['jest', ''],
  ['jest || true', 'ignored'],
  ['jest || :', 'ignored'],
  ['jest || exit 0', 'ignored'],
  ['jest || echo failed', 'ignored'],
  ['jest; true', ''],
  ['jest || exit 1', ''],
  ['jest || { echo failed; exit 1; }', ''],
  ['jest || jest --onlyFailures', ''],
  ['jest -t "a || true"', ''],
  ['rm -r out || true; jest', ''],
  ['jest &', 'background'],
  ['jest & wait', 'background'],
  ['serve & jest', ''],
  ['tsc && jest; echo done', 'chain'],
  ['tsc && jest && echo done', ''],
  ['set +e; jest; echo done', 'sequence'],
  ['if grep -q x y; then jest; fi', ''],
  ['if jest; then echo ok; else exit 1; fi', ''],
  ['if jest; then exit 0; fi; exit 1', ''],
  ['if ! jest; then failed=1; fi; exit $failed', ''],
  ['if ! jest; then failed=$((failed + 1)); fi; echo $failed', 'condition'],
  ['if jest; then echo ok; else cat log; fi; tsc', 'condition'],
  ['jest || cat log', 'ignored'],
  ['jest | tail', ''],
  ['set +o pipefail; jest | tail', 'pipe'],
  ["sh -c 'jest | tail'", 'pipe'],
  ["sh -c 'echo y | jest'", ''],
  ["bash -euo pipefail -c 'jest | tail; jest'", ''],
  ['npm test', '', script('jest | tail')],
  ['npm test', 'sequence', script('jest; echo done')],
  ['npm test', '', script('jest; code=$?; rm -r out; exit $code')],
  ['npm test', 'ignored', script('npm run -s unit', { unit: 'jest || true' })],
  ['npm test', 'ignored', script('jest', { pretest: 'tsc || true' })],
  ['npm test', '', script('npm test')],
  ['npm test --workspaces', '', script('true')],
  ['cd web && npm test', 'ignored', { 'web/package.json': script('jest || true')['package.json'] }],
  ['yarn test', '', script('jest | tail')],
  ['yarn test', 'pipe', { ...script('jest | tail'), '.yarnrc.yml': '' }],
  ['bun run test', 'pipe', script('jest | tail')],
  ['make test', '', { Makefile: 'test:\n\t-rm -r out\n\t@tsc\n\tjest | tail # short\n' }],
  ['make test', 'ignored', { Makefile: 'test:\n\t-jest\n' }],
  ['make test', 'sequence', { Makefile: 'test:\n\tjest; \\\n\techo done\n' }],
  ['make test', '', { Makefile: 'test: unit\n\t@echo done\n' }],
  ['sh t.sh', 'pipe', { 't.sh': 'jest | tail\n' }],
  ['sh t.sh', '', { 't.sh': '[ -f out ]\n' }],
  ['sh t.sh', '', { 't.sh': 'exit 3\n' }],
  ['./t.sh', 'sequence', { 't.sh': '#!/bin/sh\ntsc\njest\n' }],
  ['./t.sh', '', { 't.sh': '#!/usr/bin/env bash\nset -euo pipefail\ntsc\njest | tail\n' }],
  ['./t.py', '', { 't.py': '#!/usr/bin/env python3\na | b\n' }],
  ...[
    'timeout -k 5 600 npm test',
    'nice -n 5 env A=1 npm test',
    'xvfb-run -a npx c8 -r text npm run test',
    'npx dotenv -e .env.test -- npm test',
    'run-s tes*',
    'corepack pnpm --silent test',
  ].map((command) => [command, 'ignored', script('jest || true')]),
  ['env -C web npm test', 'ignored', { 'web/package.json': script('jest || true')['package.json'] }],
  ['npm --prefix web test', 'ignored', { 'web/package.json': script('jest || true')['package.json'] }],
  ['timeout 60 make -C web test', 'ignored', { 'web/Makefile': 'test:\n\t-jest\n' }],
  ['echo npm test; jest', '', script('jest || true')],
  ['timeout 5 true', 'no-op'],
  ['timeout 600 npm test', '', script('jest | tail')],
  ['pnpm test', '', { ...script('jest | tail'), 'pnpm-workspace.yaml': 'shellEmulator: false' }],
  ['pnpm test', 'pipe', { ...script('jest | tail'), 'pnpm-workspace.yaml': 'shellEmulator: true' }],
  ['pnpm test', 'pipe', { ...script('jest | tail'), 'pnpm-workspace.yaml': 'scriptShell: /bin/sh' }],
  ['pnpm test', 'pipe', { ...script('jest | tail'), '.npmrc': 'shell-emulator = true' }],
  ['npm test', '', { ...script('jest | tail'), '.npmrc': 'shell-emulator = true' }],
  ...[
    'env -i npm test',
    'sudo npm test',
    'node --run test',
    'npm test --script-shell sh',
    'npm_config_script_shell=sh npm test',
  ].map((command) => [command, 'pipe', script('jest | tail')]),
  ['make test SHELL=sh', 'pipe', { Makefile: 'test:\n\tjest | tail\n' }],
  ['[[ -f out ]] || exit 1; jest', ''],
  ['[[ -f out ]] && jest', ''],
  ['jest; [[ -f out ]]', ''],
  ['npm test', 'watch', script('jest --watchAll')],
  ['npm test -- --watchAll=false', '', script('jest --watchAll')],
  ['npm test', 'watch', script('cross-env A=1 react-scripts test')],
  ['npm test', '', script('CI=true react-scripts test')],
  ['npx mocha -w', 'watch'],
  ['node --test --watch', 'watch'],
  ['jest -w 2 --watchman', ''],
  ['tsc --watch & jest', ''],
  ['true', 'no-op'],
  ['exit 0; jest', 'no-op'],
  ['exit 0 && jest', 'no-op'],
  ['echo skipped || jest', 'no-op'],
  ['echo tests || exit 1 && jest', ''],
  ['if [ -f skip ]; then exit 0; fi; jest', ''],
  ['make -i test', 'ignored', { Makefile: 'test:\n\tjest\n' }],
  ['make test', 'ignored', { Makefile: '.IGNORE:\ntest:\n\tjest\n' }],
  ['make test', 'ignored', { Makefile: '.IGNORE:\ntest: unit\nunit:\n\tjest\n' }],
  ['make test', 'ignored', { Makefile: '.IGNORE: unit\ntest: all\nall: unit test\nunit:\n\tjest\n' }],
  ['make test', '', { Makefile: '.IGNORE: clean\ntest: clean unit\nclean:\n\trm out\nunit:\n\tjest\n' }],
  ['npm test', 'no-op', script('')],
  ['npm test', 'no-op', script('echo "no tests yet" && exit 0')],
  ['make test', 'no-op', { Makefile: 'test:\n\t@echo ok\n' }],
];

for (const [command, expected, files] of CASES) {
  // On Windows pipefail reaches no script, so a pipe in one is always reported.
  testWith(/[^|]\|[^|]/.test(JSON.stringify(files)) ? 'posix' : undefined)(
    `${command} ${JSON.stringify(files ?? '')}: ${expected || 'sound'}`,
    () => {
      assert.is(read(command, files), expected);
    },
  );
}

test('a check that can never fail is a fault; a step whose failure is ignored on the way is a warning', () => {
  const examine = (text: string) => {
    const config = parseConfig(json({ version: 1, checks: { test: { run: 'npm test' } } }));
    return examineChecks(repoWith(script(text)), config).map(
      ({ severity, code, path }) => `${severity} ${code} ${path}`,
    );
  };
  assert.equal(examine('jest || true'), ['block install/masked package.json']);
  assert.equal(examine('echo "no tests yet"'), ['block install/no-op package.json']);
  assert.equal(examine('(dropdb app || true) && jest'), ['warn install/masked package.json']);
  assert.equal(examine('echo "Error: no test specified" && exit 1'), [
    'block install/missing-command .gates/config.json',
  ]);
});

function examineRepo(files: Files, check: object) {
  const { root } = plainRepo(files);
  const config = parseConfig(json({ version: 1, checks: { test: check } }));
  return examineChecks({ root, gitDir: `${root}/.git`, commonDir: `${root}/.git` }, config);
}

/** Whether exit code 0, with no report, is worth nothing in a test check and in any other. */
const FATAL: [text: string, inTests: boolean, inOthers: boolean][] = [
  ['./run | tee log', true, true],
  ['./run\necho done', true, true],
  ['for t in t/*; do "$t"; done\necho done', true, true],
  ['set -e\ntsc\n./run || true', true, false],
  ['node a.test.js\nnode b.test.js', true, false],
  ['./tests/cli.sh | tee log\n./lint', true, false],
  ['set -e\n[ -f test/a.js ] && node test/a.js\n./run', false, false],
  ['set -e\n./run\nfind . -name "*.pyc" -delete || true', false, false],
  ['set -e\nfor t in t/*; do "$t" & done\nfor p in $(jobs -p); do wait "$p"; done', false, false],
  ['set -e\nfor t in t/*; do "$t" & done\nfor p in $pids; do wait $p || failed=1; done\nexit $failed', false, false],
  ['for t in t/*; do "$t" & done\nfor p in $pids; do wait $p; done', true, true],
  ['set -e\nfor t in t/*; do "$t" & done\nwait', true, true],
  ['./tool >out\ndiff out expected', false, false],
  ['./tool | diff - expected', false, false],
  ['dropdb app || true\n./run', false, false],
  ['set -e\n./run\ndocker compose -f ci.yml down || true', false, false],
  ['set -e\ntsc\ndocker compose run tests || true', true, false],
  ['./run && docker compose down || true', true, true],
  ['./run\ncode=$?\nrm out\nexit $code', false, false],
  ['for t in t/*; do "$t" || failed=1; done\necho done\nexit $failed', false, false],
  ['if ! ./run; then exit 1; fi\necho done', false, false],
  ['. ./asserts.sh\nassert_equal 1 1\necho done', false, false],
];

for (const [text, ...expected] of FATAL) {
  test(`in a script file, ${JSON.stringify(text)} hides the result: ${expected}`, () => {
    const steps = stepsOf(checkScript(repoWith({ 't.sh': text }).root, 'sh t.sh'));
    assert.equal([Boolean(fatalMask(steps, 'test')), Boolean(fatalMask(steps, 'other'))], expected);
  });
}

let workspace: string | undefined;

for (const [run, isMasked] of [
  ['npm test --workspaces', true],
  ['npm test -ws', true],
  ['npm test -w packages/web', true],
  ['npm test -w @shop/api', false],
  ['npm run lint --workspaces', false],
  ['pnpm -r test', true],
  ["pnpm --filter '!web' test", false],
  ["pnpm --filter '...[main]' test", true],
  ['yarn workspace web test', true],
  ['yarn workspace @shop/api test', false],
  ['yarn workspaces foreach --all run test', true],
  ['npx turbo run lint test', true],
  ['pnpm nx run-many --target=test', true],
  ['turbo run test --filter=@shop/*', false],
] as const) {
  test(`${run} ${isMasked ? 'reaches a' : 'reaches no'} masked script`, () => {
    const manifest = (name: string, test: string) => json({ name, scripts: { test, lint: 'eslint .' } });
    workspace ??= plainRepo({
      'package.json': json({ workspaces: ['packages/*'] }),
      'packages/api/package.json': manifest('@shop/api', './run'),
      'packages/web/package.json': manifest('web', './run || true'),
      'examples/a/package.json': manifest('example', './run || true'),
    }).root;
    const mask = fatalMaskIn(readCommand(workspace, run), 'test');
    assert.is(mask?.script.path, isMasked ? 'packages/web/package.json' : undefined);
  });
}

test('each entry of paths that matches no file is named', () => {
  const paths = ['lib', 'lib/**/*.js', 'tests/', 'Test/*.js'];
  const findings = examineRepo({ 'lib/a.js': '', 'test/a.js': '' }, { run: 'node test/a.js', paths });
  assert.equal(
    findings.map(({ code, message }) => `${code} ${message.split(' ')[0]}`),
    ['install/unmatched-path "tests/"', 'install/unmatched-path "Test/*.js"'],
  );
});

test.run();
