import { type Change, parseRawDiff, RAW_DIFF_FLAGS } from '../../git/diff.ts';
import { readObjects } from '../../git/objects.ts';
import { isBareRepo, openBareRepo, openRepo, type Repo, resolveCommit } from '../../git/repo.ts';
import { streamGit, wholeRecords } from '../../git/stream.ts';
import { detached, remember } from '../remember.ts';
import { type Commit, timeOf } from './commit.ts';
import { damaged, type History, inBatches, readShallow, type Span, type TreePair } from './history.ts';

/** diff-tree keeps every top tree that it has read in memory. */
const PAIRS_PER_PROCESS = 25_000;

export function openGitHistory(folder: string): History {
  const repo = isBareRepo(folder) ? openBareRepo(folder) : openRepo(folder);
  return {
    root: repo.root,
    shallow: readShallow(repo.commonDir),
    resolve: async (revision) => resolveCommit(repo, revision),
    walk: (span) => walk(repo, span),
    diff: (pairs, paths = []) => inBatches(pairs, PAIRS_PER_PROCESS, (batch) => diff(repo, batch, paths)),
    read: async (names) => readObjects(repo, names).map((object) => object?.content),
  };
}

async function* walk(repo: Repo, { tip, hidden }: Span): AsyncGenerator<Commit[]> {
  const format = ['--no-commit-header', '--encoding=UTF-8', '--format=%H%T%P%n%ct%n%an <%ae>%n%B%x00'];
  const authorOf = remember(detached);
  for await (const records of wholeRecords(
    streamGit(repo, ['rev-list', ...format, tip, '--not', ...hidden, '--']),
    '\0',
  )) {
    const texts = records.toString().split('\0').slice(0, -1);
    yield texts.map((text) => {
      const idsEnd = text.indexOf('\n', 1);
      const timeEnd = text.indexOf('\n', idsEnd + 1);
      const authorEnd = text.indexOf('\n', timeEnd + 1);
      const ids = detached(text.slice(0, idsEnd).trimStart());
      const parents = ids.slice(2 * tip.length);
      return {
        id: ids.slice(0, tip.length),
        tree: ids.slice(tip.length, 2 * tip.length),
        parents: parents.length === tip.length ? [parents] : parents.split(' ').filter(Boolean),
        author: authorOf(text.slice(timeEnd + 1, authorEnd)),
        time: timeOf(text.slice(idsEnd + 1, timeEnd)),
        message: text.slice(authorEnd + 1),
      };
    });
  }
}

async function diff(repo: Repo, pairs: readonly TreePair[], paths: readonly string[]): Promise<Change[][]> {
  const input = pairs.map(([before, after]) => `${before} ${after}\n`).join('');
  const chunks: Buffer[] = [];
  for await (const chunk of streamGit(repo, ['diff-tree', '--stdin', ...RAW_DIFF_FLAGS, '--', ...paths], { input })) {
    chunks.push(chunk);
  }
  const output = Buffer.concat(chunks).toString();

  // Each answer repeats the line that asked for it, and then has two fields for each change.
  let offset = 0;
  return pairs.map(([before, after]) => {
    if (!output.startsWith(before, offset) || !output.startsWith(after, offset + before.length + 1)) {
      throw damaged(`the tree ${before} or ${after} cannot be read`);
    }
    offset += before.length + after.length + 2;
    const start = offset;
    while (output[offset] === ':') offset = output.indexOf('\0', output.indexOf('\0', offset) + 1) + 1;
    return offset === start ? [] : parseRawDiff(output.slice(start, offset).split('\0'));
  });
}
