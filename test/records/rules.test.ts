import { symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { defaultConfig } from '../../src/config/read.ts';
import { openRepo } from '../../src/git/repo.ts';
import { contentDigest } from '../../src/records/content.ts';
import { formatRecord, seal } from '../../src/records/envelope.ts';
import { recordPath } from '../../src/records/record.ts';
import { judgeRecords } from '../../src/records/rules.ts';
import { recordsAt } from '../../src/records/stored.ts';
import { freshWaivers } from '../../src/verdict/verdict.ts';
import { testWith } from '../support/platform.ts';
import { plainRepo } from '../support/repo.ts';

function recordOf(title, more = {}) {
  const body = { how: 'yes', decision: 'APPROVED', plan: { title }, entries: [], forbidden: [], ...more };
  return seal(body, title, 'Test Author <author@example.test>');
}

function judged(records, config = {}) {
  const files = records.map((record) => ({ path: recordPath(record.id), content: Buffer.from(formatRecord(record)) }));
  const { approvals, rejections, findings } = judgeRecords(files, { ...defaultConfig(), ...config }, () => false);
  return [[...approvals, ...rejections].map(({ plan }) => plan.title), findings.map(({ code }) => code)];
}

test("a record that does not count cannot replace a person's rejection", () => {
  const rejection = recordOf('no', { decision: 'REJECTED' });
  const replacing = (how) => recordOf('yes', { how, replaces: rejection.id });
  assert.equal(judged([rejection, replacing('terminal')]), [['yes'], []]);
  assert.equal(judged([rejection, replacing('agent')]), [['no'], ['approval/invalid']]);
  assert.equal(judged([rejection, replacing('plan-mode')]), [['no'], ['approval/invalid']]);
});

test('a rejection needs no signature, and an approval does', () => {
  const config = { approval: { signed: true } };
  assert.equal(judged([recordOf('no', { decision: 'REJECTED' })], config), [['no'], []]);
  assert.equal(judged([recordOf('yes')], config), [[], ['approval/unsigned']]);
});

testWith('posix')('a link is no record, even where its target spells one', () => {
  const [file, link] = [recordOf('file'), recordOf('link')];
  const repo = plainRepo();
  repo.write({ [recordPath(file.id)]: formatRecord(file) });
  symlinkSync(JSON.stringify(link), repo.path(recordPath(link.id)));
  repo.commit({});
  assert.equal(recordsAt(openRepo(repo.root), 'HEAD'), [{ ...file, kind: 'changes' }]);
});

test('a waiver that was written by hand for a gate that cannot be waived counts for nothing', () => {
  const repo = openRepo(plainRepo({ 'a.txt': 'a' }).root);
  const range = { base: 'HEAD', tree: 'HEAD' };
  const content = contentDigest(repo, range);
  const waivers = ['scope', 'approval', 'config', 'mode'].map((gate) => ({ gate, content }));
  assert.equal(freshWaivers(repo, { waivers, range }), [{ gate: 'scope', content }]);
});

test.run();
