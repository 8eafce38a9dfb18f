// Makes a message that the repository's own rules accept, for the commits that install-gates makes or suggests.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GatesError } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';
import { runProgram } from '../lib/program.ts';
import { shellQuote } from '../lib/text.ts';
import { gitConfig, type Repo } from './repo.ts';
import { git, tryGit } from './run.ts';

const TEMPLATE_KEY = 'gates.commitMessage';
/** The strictest limit in common use. */
const SHORT_SUBJECT = 50;
const RECENT_COMMITS = 50;
const CONVENTIONAL_SUBJECT = /^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert|release)(\(.*\))?!?: /;

export interface MessageOptions {
  /** What the commit does, in lower case, such as `approve ID`. */
  summary: string;
  parent: string | undefined;
  /** False where the branch is not checked out here, and none of its code may run. */
  runHooks?: boolean;
}

/**
 * Passes a message through the prepare-commit-msg and commit-msg hooks, as `git commit -m` does. If they refuse it,
 * tries it with a sign-off, then with a short subject that has no scope. It has no Gate-* trailers yet.
 */
export function acceptedMessage(repo: Repo, { summary, parent, runHooks = true }: MessageOptions): string {
  const committer = withoutDate(git(repo, ['var', 'GIT_COMMITTER_IDENT']));
  const template = gitConfig(repo, TEMPLATE_KEY);
  const short = `${`chore: ${summary}`.slice(0, SHORT_SUBJECT).replace(/\W+$/, '')}\n\n${summary}`;
  const texts = template ? [template.split('{summary}').join(summary)] : [`chore(gates): ${summary}`, short];
  const signsOff = usuallySignsOff(repo, committer, parent);
  const signOff = ['interpret-trailers', '--no-divider', '--trailer', `Signed-off-by: ${committer}`];

  let refusal: string | undefined;
  for (const text of texts) {
    for (const isSignedOff of signsOff ? [true] : [false, true]) {
      const draft = isSignedOff ? `${git(repo, signOff, { input: `${text}\n` })}\n` : `${text}\n`;
      const result = runHooks ? runMessageHooks(repo, draft) : { message: draft };
      if ('message' in result) return result.message;
      refusal ??= result.refusal;
    }
  }
  throw new GatesError(
    `Nothing was committed: this repository's hooks refuse the message "${texts[0]}"\n${refusal}`,
    `If a hook is broken, fix it. Otherwise set a form that they accept, then run the command again: git config ${TEMPLATE_KEY} 'YOUR PREFIX {summary}'`,
  );
}

/** A `git commit` command for the user to paste. It follows the recent commits, as their hooks may demand. */
export function commitCommand(repo: Repo, summary: string): string {
  const head = tryGit(repo, ['rev-parse', '--verify', '--quiet', 'HEAD']);
  const committer = withoutDate(tryGit(repo, ['var', 'GIT_COMMITTER_IDENT']) ?? '<>');
  const args = ['rev-list', '--no-merges', `--max-count=${RECENT_COMMITS}`, '--no-commit-header', '--format=%s'];
  const subjects = head ? git(repo, [...args, head, '--']).split('\n') : [];
  const isConventional = subjects.filter((subject) => CONVENTIONAL_SUBJECT.test(subject)).length * 2 > subjects.length;
  const subject =
    gitConfig(repo, TEMPLATE_KEY)?.split('{summary}').join(summary) ||
    (isConventional ? `chore: ${summary}` : summary.replace(/^./, (first) => first.toUpperCase()));
  // Double quotes work in cmd too.
  const quoted = /^[\w :()-]+$/.test(subject) ? `"${subject}"` : shellQuote(subject);
  return `git commit ${usuallySignsOff(repo, committer, head) ? '-s ' : ''}-m ${quoted}`;
}

const withoutDate = (identity: string): string => identity.replace(/>[^>]*$/, '>');

/** A sign-off is often enforced only on the server, so follow the user's recent commits, or else other people's. */
function usuallySignsOff(repo: Repo, committer: string, parent: string | undefined): boolean {
  const setting = gitConfig(repo, 'format.signOff', '--bool');
  if (setting !== undefined || !parent) return setting === 'true';
  const format = '--format=<%ae> %(trailers:key=Signed-off-by,keyonly,separator=%x20)';
  const args = ['rev-list', '--no-merges', `--max-count=${RECENT_COMMITS}`, '--no-commit-header', format, parent, '--'];
  const byPeople = git(repo, args)
    .split('\n')
    .filter((line) => !line.includes('[bot]'));
  const own = byPeople.filter((line) => line.startsWith(committer.slice(committer.lastIndexOf('<'))));
  const sample = (own.length > 0 ? own : byPeople).slice(0, 5);
  return sample.filter((line) => /> signed-off-by/i.test(line)).length * 2 > sample.length;
}

function runMessageHooks(repo: Repo, draft: string): { message: string } | { refusal: string } {
  // Some hooks read this file whatever their argument. It may hold the message of a commit that was just refused.
  const file = join(repo.gitDir, 'COMMIT_EDITMSG');
  const earlier = existsSync(file) ? readFileSync(file) : undefined;
  const env = { ...process.env, ...repo.env, GIT_EDITOR: ':', GATES_OWN_COMMIT: '1' };
  writeAtomic(file, draft);
  try {
    for (const hook of [
      ['prepare-commit-msg', '--', file, 'message'],
      ['commit-msg', '--', file],
    ]) {
      const { status, output } = runProgram('git', ['hook', 'run', '--ignore-missing', ...hook], {
        cwd: repo.root,
        env,
      });
      if (status !== 0) return { refusal: output };
    }
    const message = git(repo, ['stripspace'], { input: readFileSync(file) });
    return message ? { message: `${message}\n` } : { refusal: 'A hook left the message empty.' };
  } finally {
    if (earlier) writeAtomic(file, earlier);
    else rmSync(file, { force: true });
  }
}
