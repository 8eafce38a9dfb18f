import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseConfig } from '../../src/config/read.ts';
import { examineChecks } from '../../src/install/doctor/checks.ts';
import { readScript } from '../../src/install/doctor/masking.ts';
import { json } from '../support/install.ts';
import { type Files, tempFolder, writeFiles } from '../support/sandbox.ts';

function repoWith(files: Files) {
  const root = tempFolder();
  writeFiles(root, files);
  return { root, gitDir: root, commonDir: root };
}

function read(text: string, files: Files = {}) {
  const script = { repo: repoWith(files), text, path: 'config', folder: '.', errexit: true, pipefail: true };
  const { masks, testsSomething } = readScript(script);
  return testsSomething ? masks.map(({ kind }) => kind).join() : 'no-op';
}

const script = (test: string, more = {}) => ({ 'package.json': json({ scripts: { test, ...more } }) });

const CASES: [command: string, expected: string, files?: Files][] = [
  ['jest', ''],
  ['jest || true', 'forgiven'],
  ['jest || :', 'forgiven'],
  ['jest || exit 0', 'forgiven'],
  ['jest || echo failed', 'forgiven'],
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
  ['jest | tail', ''],
  ['set +o pipefail; jest | tail', 'pipe'],
  ["sh -c 'jest | tail'", 'pipe'],
  ["sh -c 'echo y | jest'", ''],
  ["bash -euo pipefail -c 'jest | tail; jest'", ''],
  ['npm test', '', script('jest | tail')],
  ['npm test', 'sequence', script('jest; echo done')],
  ['npm test', '', script('jest; code=$?; rm -r out; exit $code')],
  ['npm test', 'forgiven', script('npm run -s unit', { unit: 'jest || true' })],
  ['npm test', 'forgiven', script('jest', { pretest: 'tsc || true' })],
  ['npm test', '', script('npm test')],
  ['npm test --workspaces', '', script('true')],
  ['cd web && npm test', 'forgiven', { 'web/package.json': script('jest || true')['package.json'] }],
  ['yarn test', '', script('jest | tail')],
  ['yarn test', 'pipe', { ...script('jest | tail'), '.yarnrc.yml': '' }],
  ['bun run test', 'pipe', script('jest | tail')],
  ['make test', '', { Makefile: 'test:\n\t-rm -r out\n\t@tsc\n\tjest | tail # short\n' }],
  ['make test', 'forgiven', { Makefile: 'test:\n\t-jest\n' }],
  ['make test', 'sequence', { Makefile: 'test:\n\tjest; \\\n\techo done\n' }],
  ['make test', '', { Makefile: 'test: unit\n\t@echo done\n' }],
  ['sh t.sh', 'pipe', { 't.sh': 'jest | tail\n' }],
  ['sh t.sh', '', { 't.sh': '[ -f out ]\n' }],
  ['sh t.sh', '', { 't.sh': 'exit 3\n' }],
  ['./t.sh', 'sequence', { 't.sh': '#!/bin/sh\ntsc\njest\n' }],
  ['./t.sh', '', { 't.sh': '#!/usr/bin/env bash\nset -euo pipefail\ntsc\njest | tail\n' }],
  ['./t.py', '', { 't.py': '#!/usr/bin/env python3\na | b\n' }],
  ['true', 'no-op'],
  ['npm test', 'no-op', script('')],
  ['npm test', 'no-op', script('echo "no tests yet" && exit 0')],
  ['make test', 'no-op', { Makefile: 'test:\n\t@echo ok\n' }],
];

for (const [command, expected, files] of CASES) {
  test(`${command} ${JSON.stringify(files ?? '')}: ${expected || 'sound'}`, () => {
    assert.is(read(command, files), expected);
  });
}

test('a check that can never fail is a fault; a step that is forgiven on the way is a warning', () => {
  const examine = (text: string) => {
    const config = parseConfig(json({ version: 1, checks: { test: { run: 'npm test' } } }));
    return examineChecks(repoWith(script(text)), config).map(
      ({ severity, code, path }) => `${severity} ${code} ${path}`,
    );
  };
  assert.equal(examine('jest || true'), ['block install/masked package.json']);
  assert.equal(examine('(docker stop db || true) && jest'), ['warn install/masked package.json']);
  assert.equal(examine('echo "Error: no test specified" && exit 1'), [
    'block install/missing-command .gates/config.json',
  ]);
});

test.run();
