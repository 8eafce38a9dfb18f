import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { annotations } from '../../src/output/github.ts';
import { assertBlocked, assertPassed, assertUndecided } from '../support/assert.ts';
import { assertEvidence, repoWithCheck, runCounter } from '../support/evidence.ts';
import { gatedRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';
import { obeyedCommands } from './runner-log.ts';

const markdown = ['verify', '--format', 'markdown'];
const lastBlock = (summary: string) =>
  new MarkdownIt().parse(summary, {}).findLast(({ type }) => type === 'fence').content;

function onGithub(repo, ...flags: string[]) {
  const file = join(tempFolder('runner'), 'summary');
  const result = repo.gatesWith({ env: { GITHUB_STEP_SUMMARY: file } }, 'verify', '--format', 'github', ...flags);
  return { ...result, summary: () => readFileSync(file, 'utf8') };
}

test('the summary of a good request has reasons, edited tests, evidence and trailers that survive a squash', () => {
  const repo = gatedRepo({ files: { 'test/board.test.ts': 'narrow\n' } });
  repo.approve('- modify: src/board.ts — widen the cell\n- modify: test/board.test.ts');
  repo.commit({ 'src/board.ts': 'wider\n', 'test/board.test.ts': 'wide\n' });
  const { stdout } = assertPassed(
    repo.gates(...markdown),
    '## Gates: APPROVE',
    '- `src/board.ts` +1 -1: widen the cell',
    '**Tests**\n- `test/board.test.ts` +1 -1',
    /\| `test` \| `true` \| passed in \d+ ms \| passed \|/,
    /^Gate-Plan: /m,
  );
  assert.not.match(stdout, 'moved on');
  const claimed = assertPassed(repo.gates(...markdown, '--trailers-only'), '| `true` | none | passed |');
  assert.match(lastBlock(claimed.stdout), /^Gate-Evidence: test exit=0 /);

  repo.git('switch', 'main');
  repo.git('merge', '--squash', 'work');
  repo.git('commit', '--no-verify', '-m', `Widen the board\n\n${lastBlock(stdout)}`);
  assertEvidence(repo, 0);
});

test('the summary warns that a squash onto a target that has moved on makes the evidence stale', () => {
  const repo = gatedRepo({ branch: 'main' });
  repo.land({ 'README.md': 'news\n' });
  repo.git('switch', '--create', 'work', 'HEAD^');
  assertPassed(repo.gates(...markdown), '`origin/main` has moved on');
});

test('a blocked request leads with the unplanned file, shows the way on, and offers no trailers', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts');
  repo.commit({ 'src/board.ts': 'wider\n', 'src/tax.ts': 'rounded\n' }, 'Work', '--no-verify');
  const { stdout } = assertBlocked(
    repo.gates(...markdown),
    '## Gates: BLOCK',
    /Read first.*\n\n- `src\/tax.ts` \+1 -1: modified, not in the plan\n\n### Then/,
    '| `true` | none | missing |',
    'git gates approve',
  );
  assert.not.match(stdout, 'Gate-Plan');
});

test("paths and reasons stay text in the summary, and a check's output stays out of it", () => {
  const repo = repoWithCheck('cat output; exit 1', {}, { output: '```\n# heading\n<script>x</script>\n' });
  repo.approve('- add: odd/ — a | b <img src=x> [link](https://example.test) @team');
  repo.commit({ 'odd/a|`b`<i>.ts': 'odd\n' });
  const page = new MarkdownIt({ html: true, linkify: true }).render(assertBlocked(repo.gates(...markdown)).stdout);
  assert.not.match(page, /<(script|img|a|i|h1)[ >]/);
  assert.match(page, '<li><code>odd/a|`b`&lt;i&gt;.ts</code>');
  assert.not.match(page, 'heading');
  assert.match(page, '<strong>failed</strong> with exit 1');
});

test('the summary of thousands of files stays under the size that GitHub takes', () => {
  const repo = gatedRepo();
  const blob = repo.git('rev-parse', 'HEAD:README.md');
  const input = Array.from({ length: 6000 }, (_, n) => `100644 ${blob}\tgen/${'x'.repeat(150)}${n}\n`).join('');
  assertPassed(repo.run('git', ['update-index', '--index-info'], { input }));
  repo.git('commit', '--no-verify', '--quiet', '-m', 'Generate');
  const result = onGithub(repo);
  assertBlocked(result, '5991 more findings');
  assert.ok(Buffer.byteLength(result.summary()) < 1024 * 1024);
  assert.match(result.summary(), /^\d+ more: /m);
  assert.is(obeyedCommands(result.output).filter((name) => name === 'error').length, 10);
});

test("annotations use GitHub's escaping", () => {
  const finding = {
    code: 'adr/date',
    severity: 'warn',
    path: 'a,b:c%\n.md',
    line: 3,
    message: '5%',
    fix: 'x\ry',
  } as const;
  assert.equal(annotations([finding]), [
    '::warning title=adr/date,file=a%2Cb%3Ac%25%0A.md,line=3::5%25%0A%0Ax\\u000dy',
  ]);
});

test("a check's output is shown, but issues no workflow command and cannot write the summary", () => {
  const output = '::warning::one\n  ::add-mask::two\nthree ##[warning]four\n';
  const repo = repoWithCheck('cat output; echo forged >> "$GITHUB_STEP_SUMMARY"; exit 1', {}, { output });
  const result = onGithub(repo);
  assertBlocked(result, '::add-mask::two', '::error title=evidence/failed::');
  assert.equal(obeyedCommands(result.output), ['error']);
  assert.match(result.summary(), /^## Gates: BLOCK/);
});

test('an error is an annotation, with exit 2', () => {
  const result = onGithub(gatedRepo(), '--base', 'origin/##[warning]');
  assertUndecided(result, 'names no commit');
  assert.equal(obeyedCommands(result.output), ['error']);
});

test('--skip-checks judges the scope, runs nothing, and says so', () => {
  const { command, runs } = runCounter();
  const repo = repoWithCheck(command);
  assertPassed(repo.gates('verify', '--skip-checks'), 'evidence/skipped');
  repo.commit({ 'src/tax.ts': 'rounded\n' }, 'Work', '--no-verify');
  assertBlocked(repo.gates('verify', '--skip-checks', '--summary', 'summary.md'), 'scope/no-plan');
  assert.match(repo.read('summary.md'), '## Gates: BLOCK');
  assert.is(runs(), 0);
});

test('--format json is --json, and two formats are refused', () => {
  const repo = gatedRepo();
  assert.equal(JSON.parse(repo.gates('verify', '--format', 'json').stdout), repo.json('verify'));
  assertUndecided(repo.gates(...markdown, '--json'), 'one format');
  assertUndecided(repo.gates('verify', '--format', 'html'), 'markdown');
});

test.run();
