// Reads the latest commits of repositories for disabled tests, and prints every finding and the share of commits with one.
// Usage: npx tsx scripts/measure-test-guard.ts COMMITS REPOSITORY...
import { execFileSync } from 'node:child_process';
import { parseRawDiff, RAW_DIFF_FLAGS } from '../src/git/diff.ts';
import { readObjects } from '../src/git/objects.ts';
import type { Repo } from '../src/git/repo.ts';
import { languageOf, testRoleOf } from '../src/lib/test-paths.ts';
import { blobsOf, findDisabledTests } from '../src/test-guard/disabled.ts';

const [wanted, ...folders] = process.argv.slice(2);

for (const folder of folders) {
  const git = (...args: string[]) =>
    execFileSync('git', ['-C', folder, ...args], { encoding: 'utf8', maxBuffer: 2 ** 30 });
  const log = git(
    'log',
    '--no-merges',
    '--format=%x01%h %s',
    `-${10 * Number(wanted)}`,
    ...RAW_DIFF_FLAGS,
    '--abbrev=40',
  );
  const commits = log
    .split('\x01')
    .map((entry) => entry.split('\0'))
    .map(([subject = '', ...fields]) => ({
      subject,
      changes: parseRawDiff(fields.map((field) => field.replace(/^\n/, ''))),
    }))
    .filter(({ changes }) => changes.some(({ path }) => languageOf(path) && !testRoleOf(path)))
    .slice(0, Number(wanted));
  let [blocked, onlyDeletions, unread] = [0, 0, 0];
  for (const { subject, changes } of commits) {
    const ids = blobsOf(changes);
    const objects = readObjects({ root: folder } as Repo, ids);
    const { problems, unchecked } = findDisabledTests(
      changes,
      new Map(ids.map((id, at) => [id, objects[at]?.content])),
    );
    // The scope gate lets a file go only if the plan lists it as `delete:`, and then its tests are no finding.
    const deleted = new Set(changes.filter(({ kind }) => kind === 'delete').map(({ path }) => path));
    if (problems.some(({ path }) => !deleted.has(path))) blocked++;
    else if (problems.length > 0) onlyDeletions++;
    if (unchecked.length > 0) unread++;
    if (problems.length + unchecked.length > 0) console.log(subject);
    for (const { path, message } of [...problems, ...unchecked])
      console.log(`  ${path}${deleted.has(path ?? '') ? ' (deleted)' : ''}: ${message}`);
  }
  console.log(
    `== ${folder} at ${git('rev-parse', '--short', 'HEAD').trim()}: ${commits.length} commits, ${blocked} blocked, ${onlyDeletions} more with only deleted files, ${unread} with an unread file`,
  );
}
