// Reads history by running git, in few processes.

import { rmSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { MERGE_TREE, withoutWorkTree } from '../../branch/merge.ts';
import { type Change, parseRawDiff, RAW_DIFF_FLAGS } from '../../git/diff.ts';
import { readObjects } from '../../git/objects.ts';
import { isBareRepo, openBareRepo, openRepo, type Repo, resolveCommit } from '../../git/repo.ts';
import { git, streamGit, wholeRecords } from '../../git/run.ts';
import { borrowObjects, objectFolder } from '../../git/snapshot.ts';
import { makeTempFolder } from '../../lib/files.ts';
import { detached, type HistoryCommit, timeOf } from './commit.ts';
import {
  damagedHistoryError,
  type History,
  inBatches,
  type Remerge,
  type Remerged,
  readShallow,
  type Span,
  type TreePair,
} from './history.ts';

/** diff-tree keeps every top tree that it has read in memory. */
const PAIRS_PER_PROCESS = 25_000;
const TOP_DIFF_FLAGS = RAW_DIFF_FLAGS.filter((flag) => flag !== '-r');

export function openGitHistory(folder: string): History {
  const repo = isBareRepo(folder) ? openBareRepo(folder) : openRepo(folder);
  return {
    repo,
    shallow: readShallow(repo.commonDir),
    resolve: async (revision) => resolveCommit(repo, revision),
    resolveAll: async (revisions) =>
      readObjects(
        repo,
        revisions.map((each) => `${each}^{commit}`),
      ).map((commit) => commit?.id),
    refs: async () => git(repo, ['for-each-ref', '--format=%(refname)']).split('\n'),
    walk: (span) => walk(repo, span),
    diff: (pairs, paths = []) => inBatches(pairs, PAIRS_PER_PROCESS, (batch) => diff(repo, batch, paths)),
    diffTop: (pairs) => inBatches(pairs, PAIRS_PER_PROCESS, (batch) => diff(repo, batch, [], TOP_DIFF_FLAGS)),
    remerge: (merges) => inBatches(merges, PAIRS_PER_PROCESS, (batch) => remerge(repo, batch)),
    read: async (names) => readObjects(repo, names).map((object) => object?.content),
  };
}

async function* walk(repo: Repo, { tips, hidden }: Span): AsyncGenerator<HistoryCommit[]> {
  const input = [...tips, ...hidden.map((id) => `^${id}`), ''].join('\n');
  const format = ['--no-commit-header', '--encoding=UTF-8', '--format=%H%T%P%n%ct%n%an <%ae>%n%B%x00'];
  const digits = tips[0]?.length ?? 0;
  const authors = new Map<string, string>();
  for await (const records of wholeRecords(streamGit(repo, ['rev-list', ...format, '--stdin'], { input }), '\0')) {
    const texts = records.toString().split('\0').slice(0, -1);
    let offset = 0;
    yield texts.map((text) => {
      const start = text[0] === '\n' ? 1 : 0;
      const idsEnd = text.indexOf('\n', start);
      const timeEnd = text.indexOf('\n', idsEnd + 1);
      const authorEnd = text.indexOf('\n', timeEnd + 1);
      const parents = text.slice(start + 2 * digits, idsEnd);
      // What is kept of a commit is no slice of `text`, because V8 would keep the whole batch in memory for it.
      const idAt = offset + start;
      offset = records.indexOf(0, idAt) + 1;
      const name = text.slice(timeEnd + 1, authorEnd);
      const author = authors.get(name) ?? detached(name);
      if (!authors.has(name)) authors.set(author, author);
      return {
        id: records.toString('latin1', idAt, idAt + digits),
        tree: records.toString('latin1', idAt + digits, idAt + 2 * digits),
        parents: parents.length === digits ? [parents] : (parents.match(/\w+/g) ?? []),
        author,
        time: timeOf(text.slice(idsEnd + 1, timeEnd)),
        message: text.slice(authorEnd + 1),
      };
    });
  }
}

async function diff(
  repo: Repo,
  pairs: readonly TreePair[],
  paths: readonly string[],
  flags: readonly string[] = RAW_DIFF_FLAGS,
): Promise<Change[][]> {
  const input = pairs.map(([before, after]) => `${before} ${after}\n`).join('');
  const output = await outputOf(repo, ['diff-tree', '--stdin', ...flags, '--', ...paths], input);

  // Each answer repeats the line that asked for it, and then has two fields for each change.
  let offset = 0;
  return pairs.map(([before, after]) => {
    if (!output.startsWith(before, offset) || !output.startsWith(after, offset + before.length + 1)) {
      throw damagedHistoryError(`the tree ${before} or ${after} cannot be read`);
    }
    offset += before.length + after.length + 2;
    const start = offset;
    while (output[offset] === ':') offset = output.indexOf('\0', output.indexOf('\0', offset) + 1) + 1;
    return offset === start ? [] : parseRawDiff(output.slice(start, offset).split('\0'));
  });
}

/** Merging writes objects, and an audit must leave the repository as it is. */
export async function withScratchObjects<Result>(repo: Repo, job: (scratch: Repo) => Promise<Result>): Promise<Result> {
  const objects = makeTempFolder('audit');
  try {
    borrowObjects(objects, objectFolder(repo));
    return await job({ ...repo, env: { ...repo.env, GIT_OBJECT_DIRECTORY: objects } });
  } finally {
    rmSync(objects, { recursive: true, force: true });
  }
}

function remerge(repo: Repo, merges: readonly Remerge[]): Promise<Remerged[]> {
  return withScratchObjects(repo, async (withObjects) => {
    const scratch = withoutWorkTree(withObjects);
    const input = merges.map(({ parents }) => `${parents.join(' ')}\n`).join('');
    // Each answer is a status, a tree and the conflicted paths, and ends with an empty field.
    const answers = (await outputOf(scratch, [...MERGE_TREE, '--stdin'], input))
      .split('\0\0')
      .map((each) => each.split('\0'));
    const diffs = await diff(
      scratch,
      merges.map(({ tree }, index) => [answers[index]?.[1] ?? '', tree]),
      [],
    );
    return diffs.map((changes, index) => {
      const conflicts = new Set(answers[index]?.slice(2));
      return { differing: new Set([...changes.map(({ path }) => path), ...conflicts]), conflicts };
    });
  });
}

async function outputOf(repo: Repo, args: readonly string[], input: string): Promise<string> {
  return (await buffer(streamGit(repo, args, { input }))).toString();
}
