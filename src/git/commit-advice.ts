// The command that commits all of the working tree, for a message to print.
import { printable, shellQuote } from '../lib/text.ts';
import type { Repo } from './repo.ts';
import { isDevice, untrackedFiles } from './worktree.ts';

export function commitAllCommand(repo: Repo): string {
  const devices = untrackedFiles(repo).filter((path) => isDevice(repo, path));
  const exclusions = devices.map((path) => shellQuote(`:/!${path}`));
  const paths = devices.length > 0 ? ` -- :/ ${exclusions.join(' ')}` : '';
  return printable(`git add --all${paths} && git commit`);
}
