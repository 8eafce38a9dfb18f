// Formats what `install` and `uninstall` changed, and the commands to run next.

import { structuredPatch } from 'diff';
import { type Repo, upToRoot } from '../git/repo.ts';
import { gitFields } from '../git/run.ts';
import { printable, shellQuote } from '../lib/text.ts';
import { padded, widthOf } from '../lib/width.ts';
import { colour, marks, print } from '../output/terminal.ts';
import type { PendingEdit } from './edit.ts';
import type { ServerInstall } from './server.ts';
import { OWN_FOLDERS } from './wiring/paths.ts';

export const printBlocks = (...blocks: string[][]) =>
  print(
    blocks
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.join('\n'))
      .join('\n\n'),
  );

export function labelled(groups: Record<string, string[]>): string[] {
  return Object.entries(groups).flatMap(([label, lines]) =>
    lines.map((line, index) => `  ${(index === 0 ? label : '').padEnd(9)}  ${printable(line)}`),
  );
}

/** The commands that stage the chosen ones among the unstaged files, if there are any. */
export function addCommand(repo: Repo, isChosen: (path: string) => boolean): string[] {
  const unstaged = gitFields(repo, ['ls-files', '-z', '--modified', '--others', '--exclude-standard']).filter(isChosen);
  const paths = unstaged.map((path) => OWN_FOLDERS.find((folder) => path.startsWith(`${folder}/`)) ?? path);
  return paths.length > 0 ? [...cdToTop(repo), `git add ${[...new Set(paths)].sort().map(shellQuote).join(' ')}`] : [];
}

export function printChanges({ changes }: ServerInstall, dryRun: boolean, outcome: string): void {
  if (changes.length === 0) print(`${marks.pass} ${outcome}; no file needs a change`);
  else print(dryRun ? 'Dry run: these changes would be made\n' : `${marks.pass} ${outcome}\n`);
  for (const { verb, path, why } of changes) print(`  ${verb.padEnd(6)}  ${printable(path)}  ${colour.dim(why)}`);
}

/** A longer new file is the package's own boilerplate. */
const LONGEST_SHOWN_FILE = 25;

/** One row a file; with `showsLines`, the lines that change under each. */
export function describeEdits(edits: readonly PendingEdit[], showsLines = false): string[] {
  const width = Math.max(...edits.map(({ path }) => widthOf(printable(path))));
  const firsts = edits.filter((edit) => edit === edits.find(({ path }) => path === edit.path));
  return firsts.flatMap((first) => {
    const ofFile = edits.filter(({ path }) => path === first.path);
    const why = printable(ofFile.map((edit) => edit.why).join('; '));
    return [
      `  ${verbOf(first).padEnd(6)}  ${padded(printable(first.path), width)}  ${colour.dim(why)}`,
      ...(showsLines ? ofFile.flatMap(changedLines) : []),
    ];
  });
}

const verbOf = ({ before, content }: PendingEdit) => (content === null ? 'delete' : before === null ? 'add' : 'modify');

function changedLines({ before, content }: PendingEdit): string[] {
  if (typeof content !== 'string' || (before === null && content.split('\n').length > LONGEST_SHOWN_FILE)) return [];
  return structuredPatch('', '', before?.toString() ?? '', content, '', '', { context: 0 })
    .hunks.flatMap(({ lines }) => lines.filter((line) => /^[-+]/.test(line)))
    .map(
      (line) =>
        `          ${(line[0] === '+' ? colour.green : colour.red)(printable(`${line[0]} ${line.slice(1)}`.trimEnd()))}`,
    );
}

/** The commands that we print work at the repository's root. This one leads there, for a user in a subfolder. */
export function cdToTop(repo: Repo): string[] {
  const path = upToRoot(repo);
  return path ? [`cd ${shellQuote(path)}`] : [];
}
