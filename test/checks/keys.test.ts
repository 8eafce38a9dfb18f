import { writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { assertEvidence, configWith, repoWithCheck, runCounter } from '../support/evidence.ts';
import { tempFolder } from '../support/sandbox.ts';

test('a pass is reused only with the same value of a listed variable, which is never stored or traced', () => {
  const repo = repoWithCheck('[ "$REGION" = secret-north ]', { env: ['REGION'] });
  const check = (env: object) => repo.gatesWith({ env: { GATES_DEBUG: '1', ...env } }, 'check');
  assertPassed(check({ REGION: 'secret-north' }));
  assertPassed(check({ REGION: 'secret-north', OTHER: '1' }), 'same content as before');
  const changed = assertBlocked(
    check({ REGION: 'secret-south' }),
    /differs in the variable REGION \(\w{8} → \w{8}\)$/m,
  );
  assert.not.match(changed.output, 'secret-south');
  assertBlocked(check({}));
  assert.is(repo.run('grep', ['-r', 'secret-south', '.git/gates']).stdout, '');
  assert.throws(() => configWith({ checks: { test: { run: 'true', env: ['TZ=UTC'] } } }), /variable's name/);
});

test('a pass is reused only with the same output of its inputs, and never while an input fails', () => {
  const version = join(tempFolder('tool'), 'version');
  const repo = repoWithCheck(`! grep -s 2 '${version}'`, { inputs: [`cat '${version}'`] });
  const check = () => repo.gatesWith({ env: { GATES_DEBUG: '1' } }, 'check');
  assertPassed(check());
  assert.not.match(assertPassed(check(), 'its input failed: cat').output, 'same content');
  writeFileSync(version, '1');
  assertPassed(check());
  assertPassed(check(), 'same content as before');
  writeFileSync(version, '2');
  assertBlocked(check(), 'differs in the output of cat');
});

test('a pass is reused under another minor version of Node, but not under another major one', () => {
  const repo = repoWithCheck();
  const preload = join(tempFolder('node'), 'version.cjs');
  const checkUnder = (version: string) => {
    writeFileSync(preload, `Object.defineProperty(process.versions, 'node', { value: '${version}' });`);
    return repo.gatesWith({ env: { GATES_DEBUG: '1', NODE_OPTIONS: `--require ${preload}` } }, 'check');
  };
  assertPassed(checkUnder('30.1.0'));
  assertPassed(checkUnder('30.2.0'), 'same content as before');
  assertPassed(checkUnder('32.0.0'), "differs in Node's major version");
});

test('with reuse: false the push runs the check again, and blocks if it fails by then', () => {
  const { command, runs } = runCounter();
  const repo = repoWithCheck(`${command}; [ -z "\${SERVICE_DOWN-}" ]`, { reuse: false });
  repo.approve('- modify: src/tax.ts');
  repo.commit({ 'src/tax.ts': 'rounded' });
  repo.git('commit', '--amend', '-m', 'Reworded');
  assertEvidence(repo, 0, 'ran');
  assertPassed(repo.gates('status'));
  assertPassed(repo.push('HEAD', '--dry-run'));
  assert.is(runs(), 3);
  assertBlocked(repo.run('git', ['push', 'origin', 'HEAD'], { env: { SERVICE_DOWN: '1' } }), 'test failed');
});

test('GATES_BASE is the merge base, for a check that lists it and no other, and is part of the key', () => {
  const repo = repoWithCheck('! git diff "$GATES_BASE" -- src | grep "^+.*broken"', { env: ['GATES_BASE'] });
  repo.commit({ 'src/tax.ts': 'broken\n' });
  assertEvidence(repo, 1);
  repo.commit({ 'README.md': 'later' });
  assertEvidence(repo, 1);
  assertPassed(repo.push('HEAD:main', '--no-verify'));
  assertPassed(repo.gates('check'));
  repo.git('update-ref', 'refs/remotes/origin/main', 'HEAD~2');
  assertBlocked(repo.gates('check'));

  repo.configure({ checks: { other: { run: '! printenv GATES_BASE' } } });
  assertPassed(repo.gatesWith({ env: { GATES_BASE: 'inherited' } }, 'check'));
});

for (const [manifest, textFor] of Object.entries({
  'package.json': (path: string) => JSON.stringify({ dependencies: { lib: `file:${path}` } }),
  'Cargo.toml': (path: string) => `[target.'cfg(unix)'.dependencies]\nlib = { path = "${path}" }\n`,
  'go.mod': (path: string) => `module shop\nreplace (\n\texample.test/lib => ${path} // for now\n)\n`,
})) {
  test(`a pass is reused only while a neighbouring folder that ${manifest} depends on, or one of its own, is unchanged`, () => {
    const [lib, inner] = [tempFolder('lib'), tempFolder('inner')];
    writeFileSync(join(lib, manifest), textFor(`../${basename(inner)}`));
    const repo = repoWithCheck(`! grep -r broken '${inner}'`);
    repo.commit({ [manifest]: textFor(relative(repo.root, lib).replaceAll('\\', '/')) });
    assertPassed(repo.gates('check'), 'same content as before');
    writeFileSync(join(lib, 'index.js'), '');
    assert.not.match(assertPassed(repo.gates('check')).output, 'same content');
    writeFileSync(join(inner, 'index.js'), 'broken');
    assertBlocked(repo.gates('check'));
  });
}

test.run();
