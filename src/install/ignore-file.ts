import { posix } from 'node:path';
import type { Repo } from '../git/repo.ts';
import { runGit } from '../git/run.ts';
import { lineEnding } from './agents/json-text.ts';
import { rewrite } from './agents/user-file.ts';
import type { FileEdit } from './edit.ts';
import type { Project } from './package/project.ts';

/** It stands above each of our lines, so that an uninstall takes no line of the user's. */
const MARK = '# install-gates';

const linesOf = (text: string) => text.split(/(?<=\n)/);

export function ignoreEdits(repo: Repo, plansFolder: string, project: Project | undefined): FileEdit[] {
  const wanted = [`/${plansFolder.replace(/[\\*?[]/g, '\\$&')}/`];
  // What the package manager installs must not end up in the install commit.
  const installed = project?.manager === 'yarn-berry' ? '.yarn/unplugged' : 'node_modules';
  if (project && !isIgnored(repo, posix.join(project.folder, installed, 'any'))) wanted.push(`**/${installed}/`);
  return rewrite(repo, '.gitignore', `ignores ${wanted.join(' and ')}`, (text) => {
    const present = new Set(linesOf(text).map((line) => line.trim()));
    const added = wanted
      .filter((line) => !present.has(line) && !present.has(line.slice(1)))
      .map((line) => [MARK, line, ''].join(lineEnding(text)))
      .join('');
    // Ending the last line would be a change that an uninstall could not tell from the user's own.
    return text === '' || text.endsWith('\n') ? text + added : added + text;
  });
}

export function ignoreRemovals(repo: Repo): FileEdit[] {
  return rewrite(repo, '.gitignore', "the gates' lines", (text) => {
    const lines = linesOf(text);
    const kept = lines.filter((line, index) => line.trim() !== MARK && lines[index - 1]?.trim() !== MARK);
    return kept.join('') || null;
  });
}

function isIgnored(repo: Repo, path: string): boolean {
  // check-ignore takes no pathspec magic, not even "literal".
  return runGit(repo, ['--no-literal-pathspecs', 'check-ignore', '--quiet', '--no-index', '--', path]).status === 0;
}
