// What has been pushed although no tracking branch shows it. `stamp` and `drop` must not rewrite that.
import { type Repo, statePath } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { textOrEmpty, writeAtomic } from '../lib/files.ts';
import { shellQuote } from '../lib/text.ts';

const MOST_REMEMBERED = 1000;

const listOf = (repo: Repo) => statePath(repo, 'untracked-pushes');

const rememberedTips = (repo: Repo) => textOrEmpty(listOf(repo)).split('\n').filter(Boolean);

/** For a tag, and for a push to a URL. */
export function rememberPush(repo: Repo, tips: readonly string[]): void {
  writeAtomic(listOf(repo), [...rememberedTips(repo), ...tips].slice(-MOST_REMEMBERED).join('\n'));
}

/** The input with which `git rev-list --ignore-missing --stdin` leaves out what `--not --remotes` misses. */
export function notPushedInput(repo: Repo): string {
  const heads = partlyTrackedRemotes(repo).flatMap((remote) => headsOn(repo, remote));
  return [...heads, ...rememberedTips(repo)].map((id) => `^${id}\n`).join('');
}

/** A single-branch clone makes no tracking branch for what it pushes, so its remote has to be asked. */
function partlyTrackedRemotes(repo: Repo): string[] {
  const refspecs = tryGit(repo, ['config', '--get-regexp', '^remote\\..*\\.fetch$']) ?? '';
  const namesIn = (pattern: RegExp) => Array.from(refspecs.matchAll(pattern), ([, name = '']) => name);
  const complete = namesIn(/^remote\.(\S+)\.fetch \+?refs\/heads\/\*:/gm);
  return [...new Set(namesIn(/^remote\.(\S+)\.fetch /gm))].filter((name) => !complete.includes(name));
}

function headsOn(repo: Repo, remote: string): string[] {
  const listing = tryGit(repo, ['ls-remote', '--heads', '--', remote]);
  if (listing !== undefined) return listing.match(/^[0-9a-f]+/gm) ?? [];
  throw new GatesError(
    `Could not ask ${remote} what has been pushed, and this clone tracks only some of its branches`,
    `Run the same command again once this works: git ls-remote ${shellQuote(remote)}`,
  );
}
