// Finds the branch of a pull request, in this repository or in a fork, for a person who knows only its number.
import { usualRemote } from '../branch/remote.ts';
import type { Forge } from '../forge/forge.ts';
import { forgeAt, isOnForge, openForge, requirePullRequest } from '../forge/open.ts';
import { gitConfig, type Repo, resolveCommit } from '../git/repo.ts';
import { git, runGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { shortId } from '../lib/text.ts';
import { type Branch, branchLabel, findBranch } from './branches.ts';

/** The server and the path in a URL for HTTP or SSH, or in `git@host:path`. */
const REMOTE_URL = /^(?:(\w+):\/\/(?:[^/]*@)?([^/]+)\/|(?:[^/]*@)?([^/:]+):)(.+?)(?:\.git)?\/?$/;

/** `shown` is the start of the head that the person was told about. */
export async function findPullRequest(repo: Repo, number: number, shown?: string): Promise<Branch> {
  const usual = usualRemote(repo, undefined);
  const remote = usual?.upstream?.name ?? usual?.name;
  if (!remote) throw new GatesError('This clone has no remote', 'Run this in a clone of the project.');
  const { head, headRef, branches, defaultBranch } = listHeads(repo, remote, number);
  if (shown && !head.startsWith(shown)) {
    throw new GatesError(
      `The head of pull request ${number} has moved from ${shown} to ${shortId(head)}, so nothing was recorded`,
      `To see what waits now: git gates approve --pull-request ${number}`,
    );
  }

  // Git alone can tell the branch of most pull requests, and needs no token for that.
  const [only, ...others] = branches;
  const isClear = only && only !== defaultBranch && others.length === 0 && !isOnForge();
  if (isClear) return pinned(findBranch(repo, `${remote}/${only}`), head);

  const url = gitConfig(repo, `remote.${remote}.url`) ?? '';
  const forge = isOnForge() ? openForge() : forgeOf(url, headRef.startsWith('refs/merge-requests/'), number);
  const { fork, sourceBranch, targetBranch } = await requirePullRequest(forge, number);
  if (!fork) return pinned(findBranch(repo, `${remote}/${sourceBranch}`), head);

  const target = `+refs/heads/${targetBranch}:refs/remotes/${remote}/${targetBranch}`;
  git(repo, [
    'fetch',
    '--quiet',
    '--no-tags',
    '--no-recurse-submodules',
    '--no-write-fetch-head',
    '--',
    remote,
    headRef,
    target,
  ]);
  // The fork is reached as the project is, so the person's own credentials apply.
  const path = REMOTE_URL.exec(url)?.[4] ?? '';
  const project = headRef.startsWith('refs/pull/') ? path.split('/').slice(-2).join('/') : path;
  const forkUrl = `${url.slice(0, url.lastIndexOf(project))}${await forge.forkPath(fork)}.git`;
  return { kind: 'fork', repo, name: `pull/${number}`, head, url: forkUrl, sourceBranch };
}

function listHeads(repo: Repo, remote: string, number: number) {
  const headRefs = [`refs/pull/${number}/head`, `refs/merge-requests/${number}/head`];
  const { status, stdout, stderr } = runGit(repo, [
    'ls-remote',
    '--symref',
    '--',
    remote,
    'HEAD',
    'refs/heads/*',
    ...headRefs,
  ]);
  if (status !== 0) {
    throw new GatesError(`Could not ask ${remote}\n${stderr}`, 'Run the same command again when it can be reached.');
  }
  const rows = stdout
    .toString()
    .split('\n')
    .map((line) => line.split('\t'));
  const [head, headRef] = rows.find(([, ref = '']) => headRefs.includes(ref)) ?? [];
  if (!head || !headRef) throw new GatesError(`${remote} has no pull request ${number}`, 'Check its number.');
  const atHead = rows.filter(([commit, ref]) => commit === head && ref?.startsWith('refs/heads/'));
  return {
    head,
    headRef,
    branches: atHead.map(([, ref = '']) => ref.slice('refs/heads/'.length)),
    defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(stdout.toString())?.[1],
  };
}

function pinned(branch: Branch, head: string): Branch {
  const label = branchLabel(branch);
  if (resolveCommit(branch.repo, `refs/remotes/${label}`) === head) return branch;
  throw new GatesError(`${label} has moved just now, so nothing was recorded`, 'Run the same command again.');
}

function forgeOf(url: string, isGitlab: boolean, number: number): Forge {
  const [, scheme = 'ssh', hostAndPort, sshHost, path] = REMOTE_URL.exec(url) ?? [];
  const host = hostAndPort ?? sshHost;
  if (host && path) {
    const server = scheme.startsWith('http') ? `${scheme}://${host}` : `https://${host.replace(/:\d+$/, '')}`;
    return forgeAt(new URL(server), path, isGitlab);
  }
  throw new GatesError(
    `Only the forge knows the branch of pull request ${number}, and the remote's URL names none`,
    'Set GITHUB_API_URL, GITHUB_REPOSITORY and GITHUB_TOKEN, or name the branch: git gates approve --branch origin/NAME',
  );
}
