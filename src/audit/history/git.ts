import { type Change, parseRawDiff, RAW_DIFF_FLAGS } from '../../git/diff.ts';
import { readObjects } from '../../git/objects.ts';
import { openBareRepo, openRepo, type Repo, resolveCommit } from '../../git/repo.ts';
import { tryGit } from '../../git/run.ts';
import { streamGit, wholeRecords } from '../../git/stream.ts';
import { type Commit, parseCommit } from './commit.ts';
import { damaged, type History, readShallow, type Span, type TreePair } from './history.ts';

export function openGitHistory(folder: string): History {
  const isBare = tryGit({ root: folder }, ['rev-parse', '--is-bare-repository']) === 'true';
  const repo = isBare ? openBareRepo(folder) : openRepo(folder);
  return {
    root: repo.root,
    shallow: readShallow(repo.commonDir),
    resolve: async (revision) => resolveCommit(repo, revision),
    walk: (span) => walk(repo, span),
    diff: (pairs, paths = []) => diff(repo, pairs, paths),
    read: async (names) => readObjects(repo, names).map((object) => object?.content),
  };
}

async function* walk(repo: Repo, { tip, hidden }: Span): AsyncGenerator<Commit[]> {
  const args = ['rev-list', '--header', '--encoding=none', tip, '--not', ...hidden, '--'];
  for await (const records of wholeRecords(streamGit(repo, args), '\0')) {
    const commits: Commit[] = [];
    for (let start = 0, end = 0; start < records.length; start = end + 1) {
      end = records.indexOf(0, start);
      const idEnd = start + tip.length;
      const commit = parseCommit(records.toString('latin1', start, idEnd), records.subarray(idEnd + 1, end));
      commit.message = commit.message.slice(4).replaceAll('\n    ', '\n');
      commits.push(commit);
    }
    yield commits;
  }
}

async function diff(repo: Repo, pairs: readonly TreePair[], paths: readonly string[]): Promise<Change[][]> {
  if (pairs.length === 0) return [];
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
