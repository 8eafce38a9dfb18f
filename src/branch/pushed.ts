// What has been pushed although no tracking branch shows it. `stamp` and `drop` must not rewrite that.
import { type Repo, statePath } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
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
  const heads = partlyTrackedRemotes(repo).flatMap((remote) => tipsOn(repo, remote, 'heads'));
  const known = [...heads, ...rememberedTips(repo)];
  // A tag may have been pushed without the hooks.
  const remotes = isHeldByTag(repo, known) ? git(repo, ['remote']).split('\n').filter(Boolean) : [];
  return excluding([...known, ...remotes.flatMap((remote) => tipsOn(repo, remote, 'tags'))]);
}

const excluding = (ids: readonly string[]) => ids.map((id) => `^${id}\n`).join('');

/** Whether a tag holds a commit of HEAD that is not known to be pushed. */
function isHeldByTag(repo: Repo, pushed: readonly string[]): boolean {
  const args = ['rev-list', '--count', '--ignore-missing', '--stdin', 'HEAD', '--not', '--remotes'];
  const options = { input: excluding(pushed) };
  return git(repo, [...args, '--'], options) !== git(repo, [...args, '--tags', '--'], options);
}

/** A single-branch clone makes no tracking branch for what it pushes, so its remote has to be asked. */
function partlyTrackedRemotes(repo: Repo): string[] {
  const refspecs = tryGit(repo, ['config', '--get-regexp', '^remote\\..*\\.fetch$']) ?? '';
  const namesIn = (pattern: RegExp) => Array.from(refspecs.matchAll(pattern), ([, name = '']) => name);
  const complete = namesIn(/^remote\.(\S+)\.fetch \+?refs\/heads\/\*:/gm);
  return [...new Set(namesIn(/^remote\.(\S+)\.fetch /gm))].filter((name) => !complete.includes(name));
}

const WHY_ASKED = { heads: 'this clone tracks only some of its branches', tags: 'a tag holds some of these commits' };

function tipsOn(repo: Repo, remote: string, kind: keyof typeof WHY_ASKED): string[] {
  const listing = tryGit(repo, ['ls-remote', `--${kind}`, '--', remote]);
  if (listing !== undefined) return listing.match(/^[0-9a-f]+/gm) ?? [];
  throw new GatesError(
    `Could not ask ${remote} what has been pushed, and ${WHY_ASKED[kind]}`,
    `Run the same command again once this works: git ls-remote ${shellQuote(remote)}`,
  );
}
