import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { checkTree } from '../../src/checks/run.ts';
import { parseConfig } from '../../src/config/read.ts';
import { openRepo } from '../../src/git/repo.ts';
import { gatedRepo, type TestRepo } from './repo.ts';
import { type Files, run, tempFolder } from './sandbox.ts';

/** Fails while any file in src/ holds the word "broken". */
export const SUITE = 'if grep -rn broken src; then exit 3; fi';

/** A gated repository whose check `test` runs this. */
export function repoWithCheck(command = SUITE, settings: object = {}, files?: Files) {
  return gatedRepo({ config: { checks: { test: { run: command, ...settings } } }, files });
}

/** A command that counts its runs, outside any repository. */
export function runCounter() {
  const file = join(tempFolder('counter'), 'runs');
  return { command: `echo >> '${file}'`, runs: () => (existsSync(file) ? readFileSync(file).length : 0) };
}

export const treeOf = (repo: TestRepo, revision = 'HEAD') => repo.git('rev-parse', `${revision}^{tree}`);

/** As git itself reads them. */
export function evidenceOf(repo: TestRepo, revision = 'HEAD') {
  return repo
    .git('log', '-1', '--format=%(trailers:key=Gate-Evidence,valueonly)', revision)
    .split('\n')
    .filter(Boolean);
}

/** The commit has one trailer, for the check `test` on its own tree. */
export function assertEvidence(repo: TestRepo, exit: number, how = '\\w+', revision = 'HEAD') {
  const tree = treeOf(repo, revision).slice(0, 16);
  const expected = new RegExp(
    `^test exit=${exit} tree=${tree}(?: tests=\\d+)?(?: skipped=\\d+)? ms=\\d+ how=${how} cmd=[^\\n]+$`,
  );
  const message = repo.git('log', '-1', '--format=%B', revision);
  assert.match(evidenceOf(repo, revision).join('\n'), expected, `expected ${expected} in:\n${message}`);
}

export const configWith = (settings: object) => parseConfig(JSON.stringify({ version: 1, ...settings }));

/** Runs one command as a check on HEAD's tree, in this process. */
export async function checkHead(repo: TestRepo, command: string, { check = {}, isolate = {}, ...request } = {}) {
  const config = configWith({ checks: { test: { run: command, ...check } }, isolate });
  const [result] = await checkTree(openRepo(repo.root), { ...config, tree: treeOf(repo), quiet: true, ...request });
  return result;
}

/** Starts a program in a process group of its own, as a terminal does. */
export function start(repo: TestRepo, program: string, ...args: string[]) {
  const child = spawn(program, args, { cwd: repo.root, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      output += chunk;
    });
  }
  const ended = new Promise((resolve) => child.on('close', (status) => resolve({ status, output })));
  const signal = (name: NodeJS.Signals) => child.exitCode === null && process.kill(-child.pid, name);
  return { ended, signal, pid: child.pid };
}

export async function until(isTrue: () => unknown, what: string) {
  for (const deadline = Date.now() + 30_000; !isTrue(); await sleep(20)) {
    assert.ok(Date.now() < deadline, `waited in vain until ${what}`);
  }
}

/** A command that leaves a grandchild which ignores polite signals, and then waits for it. */
export function stubbornCheck() {
  const file = join(tempFolder('stubborn'), 'pid');
  const pid = () => (existsSync(file) ? readFileSync(file, 'utf8').trim() : '');
  // A container's first process may leave the dead unreaped.
  const isAlive = () => /^[^Z]/.test(run('ps', ['-o', 'stat=', '-p', pid()]).stdout.trim());
  const background = `sh -c 'trap "" TERM INT; echo $$ > "${file}"; exec sleep 60' & until [ -s '${file}' ]; do sleep 0.02; done`;
  return {
    background,
    command: `${background}; wait`,
    started: () => until(pid, 'the check started'),
    gone: () => until(() => !isAlive(), 'the check was gone'),
  };
}
