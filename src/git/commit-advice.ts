// The command that commits all of the working tree, for a message to print.
import { join } from 'node:path';
import { tryLstat } from '../lib/files.ts';
import { printable, shellQuote } from '../lib/text.ts';
import type { Repo } from './repo.ts';
import { gitFields } from './run.ts';

/** Claude Code's sandbox mounts /dev/null over some names. Git lists them as untracked, and then refuses to add anything. */
export function commitAllCommand(repo: Repo): string {
  const untracked = gitFields(repo, ['ls-files', '-z', '--others', '--exclude-standard']);
  const devices = untracked.filter((path) => tryLstat(join(repo.root, path))?.isCharacterDevice());
  const exclusions = devices.map((path) => shellQuote(`:/!${path}`));
  const paths = devices.length > 0 ? ` -- :/ ${exclusions.join(' ')}` : '';
  return printable(`git add --all${paths} && git commit`);
}
