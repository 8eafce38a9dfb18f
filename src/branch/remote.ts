// The branches of a remote: what the last fetch saw, and what the remote itself says when that is not enough.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gitConfig, type Repo, resolveCommit } from '../git/repo.ts';
import { git, runGit, tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { once } from '../lib/grouping.ts';
import { shellQuote } from '../lib/text.ts';

export interface Branches {
  commits: Map<string, string>;
  /** The default branch. */
  head?: string;
}

/** A remote, or this repository where its own branches are the targets. */
export interface Remote {
  /** Undefined where the targets are this repository's own branches. */
  name?: string;
  /** What is known with no network. */
  known: Branches;
  /** Asks the remote itself. Undefined where the network must not be used. */
  ask?: () => Branches;
  /** Set for a URL that is no configured remote, and so has no tracking branches. */
  url?: string;
  /** Where a push to a configured remote goes. */
  pushUrl?: string;
  /** What a fork or a mirror copies: the remote that `gates.upstream` names, or else the one called `upstream`. */
  upstream?: Remote;
  /** For a further push URL of a remote: the remote as it was last fetched. */
  mirrored?: Remote;
}

const ALL_REMOTES = 'refs/remotes/';

const prefixOf = (remote: string) => `refs/remotes/${remote}/`;

/** The remote of a push: git passes its name, or the URL twice. */
export function pushedRemote(repo: Repo, nameOrUrl: string, url: string): Remote {
  const name = nameOrUrl === url ? remoteWithUrl(repo, url) : nameOrUrl;
  if (name !== undefined) return { ...namedRemote(repo, name, url), pushUrl: url };
  return {
    url,
    known: { commits: new Map() },
    ask: once(() => listRemote(repo, url)),
    upstream: upstreamOf(repo, undefined, listRefs(repo, [ALL_REMOTES])),
  };
}

/** The remote that `git push` would use for a branch, if there is one. */
export function usualRemote(repo: Repo, branch: string | undefined): Remote | undefined {
  const names = git(repo, ['remote']).split('\n').filter(Boolean);
  const keys = [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`];
  const preferred = names.length > 1 ? [...keys.map((key) => gitConfig(repo, key)), 'origin'] : [];
  const name = preferred.find((candidate) => candidate && names.includes(candidate)) ?? names[0];
  return name === undefined ? undefined : namedRemote(repo, name);
}

/** A server's branches, or those of a repository that has no remote yet. */
export function ownBranches(repo: Repo): Branches {
  return branchesBelow(listRefs(repo, ['refs/heads/']), 'refs/heads/');
}

/** The commit of a branch, or undefined where the remote has no such branch. */
export function commitOf(repo: Repo, remote: Remote, branch: string): string | undefined {
  const known = remote.known.commits.get(branch);
  const live = known ? undefined : remote.ask?.().commits.get(branch);
  if (!live) return known;
  if (remote.url && resolveCommit(repo, live)) return live;
  throw notFetchedError(remote, branch);
}

export function hasBranch(remote: Remote, branch: string): boolean {
  return remote.known.commits.has(branch) || Boolean(remote.ask?.().commits.has(branch));
}

/** The remote's branches right now, or undefined if it cannot be reached. */
export function tryListRemote(remote: Remote): Branches | undefined {
  try {
    return remote.ask?.();
  } catch (error) {
    if (error instanceof GatesError) return undefined;
    throw error;
  }
}

/**
 * A fetch without --prune keeps the tracking branch of a renamed branch for ever, and it never moves again.
 * Asking the remote may prompt for a password, so this asks only if the last fetch did not see the branch.
 */
export function forgetIfDeleted(repo: Repo, remote: Remote, branch: string): void {
  if (!remote.ask || !remote.known.commits.has(branch)) return;
  const wasMissed = [repo.gitDir, repo.commonDir].some((folder) => {
    const file = join(folder, 'FETCH_HEAD');
    const fetched = existsSync(file) ? readFileSync(file, 'utf8') : '';
    return fetched.includes("\tbranch '") && !fetched.includes(`\tbranch '${branch}' of `);
  });
  const live = wasMissed ? tryListRemote(remote) : undefined;
  if (live && !live.commits.has(branch)) remote.known.commits.delete(branch);
}

export function notFetchedError(remote: Remote, branch: string): GatesError {
  const refspec = remote.name ? `+refs/heads/${branch}:refs/remotes/${remote.name}/${branch}` : `refs/heads/${branch}`;
  return new GatesError(
    `The target ${remoteBranchLabel(remote, branch)} has commits that are not fetched, so the gates have nothing to judge against`,
    `Fetch it: git fetch ${quotedRemote(remote)} ${shellQuote(refspec)}`,
  );
}

export function remoteBranchLabel(remote: Remote, branch: string): string {
  return remote.name ? `${remote.name}/${branch}` : branch;
}

/** The remote's name or URL, quoted for a shell, with no password in it. */
export function quotedRemote(remote: Remote): string {
  return shellQuote(remote.name ?? withoutLogin(remote.url ?? 'origin'));
}

function namedRemote(repo: Repo, name: string, url = name): Remote {
  const refs = listRefs(repo, [ALL_REMOTES]);
  const upstream = upstreamOf(repo, name, refs);
  return { name, known: branchesBelow(refs, prefixOf(name)), ask: once(() => listRemote(repo, url)), upstream };
}

function upstreamOf(repo: Repo, own: string | undefined, refs: string[][]): Remote | undefined {
  const hasOthers = refs.some(([ref]) => ref && !(own && ref.startsWith(prefixOf(own))));
  if (!hasOthers) return undefined;
  const name = gitConfig(repo, 'gates.upstream') ?? 'upstream';
  const known = branchesBelow(refs, prefixOf(name));
  return name !== own && known.commits.size > 0 ? { name, known } : undefined;
}

/** Every remote, as it was last fetched. */
export function fetchedRemotes(repo: Repo): Remote[] {
  const refs = listRefs(repo, [ALL_REMOTES]);
  const names = git(repo, ['remote']).split('\n').filter(Boolean);
  return names.map((name) => ({ name, known: branchesBelow(refs, prefixOf(name)) }));
}

/** Whether a push goes to another URL than the one that the remote's tracking branches were fetched from. */
export function isFurtherUrl(repo: Repo, { name, pushUrl }: Remote): boolean {
  if (!name || !pushUrl) return false;
  return tryGit(repo, ['remote', 'get-url', '--', name]) !== pushUrl;
}

function listRefs(repo: Repo, prefixes: string[]): string[][] {
  return git(repo, ['for-each-ref', '--format=%(refname) %(objectname) %(symref)', ...prefixes])
    .split('\n')
    .map((line) => line.split(' '));
}

function branchesBelow(refs: string[][], prefix: string): Branches {
  const branches: Branches = { commits: new Map() };
  for (const [ref = '', commit = '', pointsAt = ''] of refs) {
    if (ref === `${prefix}HEAD`) branches.head = pointsAt.slice(prefix.length);
    else if (ref.startsWith(prefix)) branches.commits.set(ref.slice(prefix.length), commit);
  }
  return branches;
}

function listRemote(repo: Repo, source: string): Branches {
  const { status, stdout, stderr } = runGit(repo, ['ls-remote', '--symref', '--', source, 'HEAD', 'refs/heads/*']);
  if (status !== 0) {
    throw new GatesError(
      `Could not ask ${withoutLogin(source)} which targets it has: ${stderr}`,
      `When it can be reached: git fetch ${shellQuote(withoutLogin(source))}`,
    );
  }
  const text = stdout.toString();
  const lines = [...text.matchAll(/^([0-9a-f]+)\trefs\/heads\/(.+)$/gm)];
  return {
    commits: new Map(lines.map(([, commit = '', branch = '']) => [branch, commit])),
    head: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(text)?.[1],
  };
}

function remoteWithUrl(repo: Repo, url: string): string | undefined {
  const settings = tryGit(repo, ['config', '-z', '--get-regexp', '^remote\\..*\\.url$'])?.split('\0') ?? [];
  const key = settings.find((setting) => setting.endsWith(`\n${url}`))?.split('\n')[0];
  return key?.slice('remote.'.length, -'.url'.length);
}

function withoutLogin(url: string): string {
  return url.replace(/^(https?:\/\/)[^/@]*@/, '$1');
}
