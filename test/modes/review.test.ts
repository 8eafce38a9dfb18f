import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readFindingsFile } from '../../src/modes/review.ts';
import { judgeReviews } from '../../src/modes/rules.ts';
import { assertPassed, assertUndecided } from '../support/assert.ts';
import { tempFolder, writeFiles } from '../support/sandbox.ts';
import { approve, assertBlocksAlone, DESIGN, FIX, FIX_LIST, FIX_TEST, GOAL, review, said, shop } from './support.ts';

const reviewOf = (content: string, ...severities: string[]) => ({
  id: 'r',
  reviewer: 'R',
  content,
  findings: severities.map((severity) => ({ severity, message: 'gap' })),
});
const outcome = (mode: string, ...reviews) =>
  judgeReviews(mode, reviews, 'now')
    .map(({ severity }) => severity)
    .join();

test('critical blocks in any mode; major blocks in critical mode and warns elsewhere', () => {
  assert.is(outcome('ultra-light', reviewOf('now', 'critical')), 'block');
  assert.is(outcome('critical', reviewOf('now', 'major')), 'block');
  assert.is(outcome('high-risk', reviewOf('now', 'major')), 'warn');
  assert.is(outcome('critical', reviewOf('now', 'minor', 'info')), '');
  assert.equal([outcome('standard'), outcome('high-risk')], ['', 'block']);
  assert.equal([outcome('standard', reviewOf('old', 'major')), outcome('high-risk', reviewOf('old'))], ['', 'block']);
  assert.is(outcome('standard', reviewOf('first', 'critical'), reviewOf('mended')), '');
});

test('a critical finding outlasts an empty review and an unreviewed edit', async () => {
  const repo = shop({ risk: 'light' });
  approve(repo, '', FIX_LIST);
  repo.commit(FIX);
  review(repo, 'critical');
  assertPassed(review(repo), 'Open on this content', 'Zero is lost');
  await assertBlocksAlone(repo, 'mode/review', 'git gates waive mode/review');
  repo.commit({ 'pay/tax.ts': 'rounded down, zero kept\n' });
  await assertBlocksAlone(repo, 'mode/review', 'git gates review record');
  assertPassed(repo.gates('review', 'prompt'), 'Earlier findings', 'critical at `pay/tax.ts:1`: Zero is lost');
  review(repo);
  assertPassed(repo.push());
});

test('a review survives a clean rebase, and not an edit', async () => {
  const repo = shop();
  approve(repo, DESIGN, FIX_LIST);
  repo.commit({ ...FIX, ...FIX_TEST });
  review(repo);
  repo.git('switch', 'main');
  repo.land({ 'README.md': 'moved on\n' });
  repo.git('rebase', 'main', 'work');
  assert.equal(await said(repo, 'mode/review', 'trailers'), []);
  repo.commit({ 'pay/tax.ts': 'rounded down \n' });
  assert.equal(await said(repo, 'mode/review', 'trailers'), ['block: stale: the change was edited after this review']);
});

test('the prompt names a key file, and leaves out its content', () => {
  const repo = shop();
  approve(repo, GOAL, FIX_LIST);
  repo.commit({ ...FIX, '.env': 'TOKEN=hunter2\n' });
  const { prompt } = repo.json('review', 'prompt');
  assert.match(prompt, 'named like a key: `.env`');
  assert.not.match(prompt, 'hunter2');
});

test('the prompt packs the plan, the edited expectations and the diff, and binds the answer to them', () => {
  const repo = shop();
  approve(repo, GOAL, `${FIX_LIST}\n- modify: test/smoke.sh`);
  repo.commit({ 'pay/tax.ts': '```\nrounded down\x1b[2J\n', 'test/smoke.sh': 'true\n' });
  const { prompt, content } = repo.json('review', 'prompt');
  assert.match(
    prompt,
    /Tax is rounded down.*## Edited test.*-grep -q board.*## The rest.*````diff.*\+rounded down\\u001b/s,
  );
  assert.not.match(prompt, '.gates/approvals');

  repo.write({ 'plans/review.json': JSON.stringify({ content: content.slice(0, 12), findings: [] }) });
  repo.commit(FIX);
  const head = repo.git('rev-parse', 'HEAD');
  assertUndecided(repo.gates('review', 'record', 'plans/review.json'), 'names no reviewer');
  assertUndecided(repo.gates('review', 'record', 'plans/review.json', '--reviewer', 'R'), 'a review of other content');
  repo.write({ 'plans/review.json': '{ "reviewer": "R",\n"findings": [{ "severity": "huge", "message": "m" }] }' });
  assertUndecided(repo.gates('review', 'record', 'plans/review.json'), 'review.json:2', 'critical, major, minor, info');
  assert.equal([repo.git('rev-parse', 'HEAD'), repo.git('status', '--porcelain')], [head, '']);
});

function read(text: string) {
  const folder = tempFolder();
  writeFiles(folder, { 'f.json': text });
  return readFindingsFile(`${folder}/f.json`, 'f.json');
}

test("a findings file is read as a model's answer is saved", () => {
  const text =
    '\uFEFF```json\r\n{"findings": [{"severity": "Major ", "message": "gap", "path": null, "line": null},]}\r\n```\r\n';
  assert.equal(JSON.stringify(read(text)), '{"findings":[{"severity":"major","message":"gap"}]}');
});

test('a malformed findings file is refused with its cause', () => {
  const causes = {
    '': /empty/,
    'Looks good to me': /not valid JSON/,
    '{}': /"findings" is missing/,
    '[]': /"findings" is missing|must be/,
    '{"findings": [], "findings": []}': /given twice/,
    '{"finding": []}': /nearest known one is "findings"/,
    '{"reviewer": "your name or model", "findings": []}': /"reviewer" must not be the example/,
    '{"reviewer": "TBD", "findings": []}': /"reviewer" must not be the example or a placeholder/,
    '{"content": "2", "findings": []}': /digits that the prompt gave/,
    '{"findings": [{"severity": "info", "message": "What goes wrong, and when"}]}': /must not be the example/,
    '{"findings": [{"message": "m"}]}': /severity" is missing/,
    '{"findings": [{"severity": "info", "message": " "}]}': /must not be empty/,
    '{"findings": [{"severity": "info", "message": "m", "line": 0}]}': /1 or more/,
  };
  for (const [text, cause] of Object.entries(causes)) assert.throws(() => read(text), cause, text);
});

test.run();
