import type { Config } from '../../config/schema.ts';
import type { Repo } from '../../git/repo.ts';
import { readUserFile, rewrite } from '../agents/user-file.ts';
import type { FileEdit } from '../edit.ts';

const TAKEN_OVER = '# install-gates runs this as the check "test": ';

const sameCommand = (command: string) => command.trimEnd().replace(/^(npm|pnpm|yarn) run test$/, '$1 test');

/** The husky hooks with a line that is just the test command, as `husky init` writes it. */
export function hooksThatTest(repo: Repo, command: string | undefined): string[] {
  return ['pre-commit', 'pre-push'].filter((hook) => {
    const lines = (readUserFile(repo, `.husky/${hook}`) ?? '').split('\n');
    // After such a line, the same words may mean another run.
    const setsScene = lines.some((line) => /^\s*(cd|export|if|case|for|while|source|\w+=.*|.*\{)(\s|$)/.test(line));
    return command !== undefined && !setsScene && lines.map(sameCommand).includes(sameCommand(command));
  });
}

/** Turns those lines into comments, so that the tests do not run twice. A line that blocks more than the check stays. */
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

export const withTestLinesBack = (text: string): string => text.replaceAll(TAKEN_OVER, '');
