// Edits the tracked hook files, .husky/HOOK: adds and removes our line, and keeps the user's lines.
import type { Config } from '../../config/schema.ts';
import type { Repo } from '../../git/repo.ts';
import { GatesError } from '../../lib/error.ts';
import { readTemplate } from '../../lib/package.ts';
import type { FileEdit } from '../edit.ts';
import { followLinks, readUserFile, rewrite } from '../user-file.ts';
import { hooksPath, isSameFolder } from './other-hooks.ts';
import { GATE_HOOKS, LAUNCHER_PATH } from './paths.ts';

const LINE_START = `exec sh ${LAUNCHER_PATH} `;
/** In our line's comment, this tells bin/dispatch.sh that the lines below go on after a command fails. */
const WITHOUT_ERREXIT = ', without -e';
const ATTRIBUTES_PATH = '.husky/.gitattributes';

export function hookEdits(repo: Repo): FileEdit[] {
  const link = GATE_HOOKS.map((hook) => `.husky/${hook}`).find((path) => followLinks(repo, path) !== path);
  if (link) {
    throw new GatesError(
      `${link} is a link, and the gates' line does not belong in the file that it leads to`,
      'Replace the link with a file that calls that script, then run this again.',
    );
  }
  const isRunByGit = isSameFolder(repo, hooksPath(repo), '.husky');
  const hooks = GATE_HOOKS.flatMap((hook) =>
    rewrite(repo, `.husky/${hook}`, 'calls the launcher', (text) => withHookLine(text, hook, isRunByGit)),
  );
  const attributes = readTemplate('husky/gitattributes');
  return [
    ...hooks.map((edit) => ({ ...edit, executable: true })),
    ...rewrite(repo, ATTRIBUTES_PATH, 'keeps the hooks in LF', (text) =>
      text.includes('eol=lf') ? text : attributes + text,
    ),
  ];
}

export function hookRemovals(repo: Repo): FileEdit[] {
  const attributes = readTemplate('husky/gitattributes');
  return [
    ...GATE_HOOKS.flatMap((hook) =>
      rewrite(
        repo,
        `.husky/${hook}`,
        "the gates' line",
        (text) => otherLines(text).join('').replaceAll(TAKEN_OVER, '') || null,
      ),
    ),
    ...rewrite(repo, ATTRIBUTES_PATH, 'line endings of the hooks', (text) => text.replace(attributes, '') || null),
    { path: LAUNCHER_PATH, content: null, why: 'the launcher' },
  ];
}

/** Whether a hook file has commands besides our line. */
export const hasOwnCommands = (text: string): boolean => otherLines(text).some((line) => /^\s*[^#\s]/.test(line));

/** Whether no command comes before our line. */
export function startsWithOurLine(text: string): boolean {
  const upToOurLine = withoutLinesBelow(text);
  return upToOurLine !== '' && !hasOwnCommands(upToOurLine);
}

/** A hook file up to our line; empty where it has none. */
export function withoutLinesBelow(text: string): string {
  const lines = linesOf(text);
  return lines.slice(0, lines.findIndex(isOurLine) + 1).join('');
}

function withHookLine(text: string, hook: string, isRunByGit: boolean): string {
  const lines = otherLines(text);
  const [shebang] = /^#!.*/.exec(text) ?? [];
  if (shebang && !/sh\b/.test(shebang)) {
    throw new GatesError(
      `.husky/${hook} starts with ${shebang}, but husky runs every hook with sh`,
      `Move that script to another file and call it from .husky/${hook}, then run this again.`,
    );
  }
  // husky runs a hook with `sh -e`, and git does not. husky 8 pointed git at .husky too, but added -e in husky.sh.
  const ranWithoutErrexit =
    linesOf(text).find(isOurLine)?.includes(WITHOUT_ERREXIT) ??
    (isRunByGit && text !== '' && !text.includes('husky.sh'));
  // The comment also absorbs the carriage return of a CRLF checkout.
  const line = `${LINE_START}${hook} "$@" # install-gates; it also runs any lines below${ranWithoutErrexit ? WITHOUT_ERREXIT : ''}\n`;
  const hasShebang = lines[0]?.startsWith('#!') && lines[0].endsWith('\n');
  return lines.toSpliced(hasShebang ? 1 : 0, 0, text.includes('\r\n') ? line.replace('\n', '\r\n') : line).join('');
}

const linesOf = (text: string) => text.split(/(?<=\n)/);
const isOurLine = (line: string) => line.startsWith(LINE_START);
const otherLines = (text: string) => linesOf(text).filter((line) => !isOurLine(line));

const TAKEN_OVER = '# install-gates runs this as the check "test": ';

const sameCommand = (command: string) => command.trimEnd().replace(/^(npm|pnpm|yarn) run test$/, '$1 test');

/** The husky hooks with a line that is just the test command, as `husky init` writes it. */
export function hooksThatTest(repo: Repo, command: string | undefined): string[] {
  return ['pre-commit', 'pre-push'].filter((hook) => {
    const lines = (readUserFile(repo, `.husky/${hook}`) ?? '').split('\n');
    // After a `cd`, a variable or a condition, the same command may run other tests.
    const changesContext = lines.some((line) =>
      /^\s*(cd|export|if|case|for|while|source|\w+=.*|.*\{)(\s|$)/.test(line),
    );
    return command !== undefined && !changesContext && lines.map(sameCommand).includes(sameCommand(command));
  });
}

/** Turns those lines into comments, so that the tests do not run twice. A line stays if it blocks where the check would not. */
export function takeOverTestLines(repo: Repo, check: Config['checks'][string] | undefined): FileEdit[] {
  if (!check) return [];
  const takeOver = (line: string) => (sameCommand(line) === sameCommand(check.run) ? TAKEN_OVER + line : line);
  const blocksCommit = check.when === 'commit' && check.onFail === 'block';
  return hooksThatTest(repo, check.run)
    .filter((hook) => hook === 'pre-push' || blocksCommit)
    .flatMap((hook) =>
      rewrite(repo, `.husky/${hook}`, 'leaves the tests to the check', (text) =>
        text.split('\n').map(takeOver).join('\n'),
      ),
    );
}
