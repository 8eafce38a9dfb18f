// `git gates attest`: after a merge, notes on the landed commit what the checks and the reviewers said.
import { resultFindings } from '../checks/format.ts';
import { pushNotes, testLanding, writeNotes } from '../forge/attest.ts';
import type { Forge } from '../forge/forge.ts';
import { jobFolder } from '../forge/job-folder.ts';
import { findLandings, type Landing, landedState } from '../forge/landing.ts';
import { hideTokens, hideTokensInJob, isOnForge, openForge } from '../forge/open.ts';
import { openRepo, type Repo, resolveCommit } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { printable, printableLines, shortId } from '../lib/text.ts';
import { formatFindings } from '../output/findings.ts';
import { asPlainText, hideCommandFiles } from '../output/github.ts';
import { marks, print } from '../output/terminal.ts';
import { formatNote, NOTES_REF } from '../records/note.ts';
import { type Command, command } from './command.ts';

/** CI splits the work, so that the step which runs the project's code has no token, and its job no write access. */
const STEPS = ['find', 'test', 'record'] as const;
const LANDINGS_FILE = 'landings.json';
const RESULTS_FILE = 'results';
const NO_RESULTS = "The note has no check's result. If the checks could not run, put that right and run this again.";

interface AttestOptions {
  commit: string;
  since?: string;
  push?: boolean;
  job?: string;
  step?: (typeof STEPS)[number];
}

export const attestCommand: Command = command({
  usage: 'attest [commit]',
  summary: 'After a merge, note on the commit its test results and reviews',
  options: (parser) =>
    parser
      .positional('commit', { type: 'string', default: 'HEAD', describe: 'The commit that the merge ended in' })
      .option('since', { type: 'string', requiresArg: true, describe: 'Also the earlier merges after this commit' })
      .option('push', { type: 'boolean', describe: "Add the note to origin's notes too" })
      .option('job', { type: 'string', hidden: true, implies: 'step' })
      .option('step', { choices: STEPS, hidden: true, implies: 'job' }),
  run: (options) => attest(openRepo(), options),
});

async function attest(repo: Repo, options: AttestOptions): Promise<number> {
  const { step } = options;
  const job = jobFolder(options.job ?? '');
  if (step === 'test') {
    hideTokensInJob(repo);
    const landings = job.read<Landing[]>(LANDINGS_FILE);
    if (!landings)
      throw new GatesError('The step before this one did not run', 'Renew the job: git gates install --ci');
    const { evidence, exitCode } = await test(repo, landings);
    job.writeText(RESULTS_FILE, evidence.join('\n'));
    return exitCode;
  }

  const { forge, landings } = await find(repo, options);
  if (step === 'find') {
    job.write(LANDINGS_FILE, landings);
    // The job hands this file over even if its set-up fails.
    job.writeText(RESULTS_FILE, '');
    return 0;
  }
  const handedOver = () => ({ evidence: job.readText(RESULTS_FILE).split('\n'), exitCode: 0 });
  const { evidence, exitCode } = step === 'record' ? handedOver() : await test(repo, landings);
  const local = writeNotes(repo, { landings, evidence });
  const notes = options.push ? pushNotes(repo, { landings, evidence }, forge?.gitEnv ?? {}) : local;
  for (const note of notes) {
    const text = printableLines(formatNote(note), '  ');
    say(`${marks.pass} Noted on ${shortId(note.commit)}, in ${NOTES_REF}\n${text}`);
    for (const remark of note.remarks) say(`${marks.note} ${printable(remark)}`);
    if (note.evidence.length === 0) say(`${marks.note} ${NO_RESULTS}`);
  }
  if (!options.push) print(`  To share it: git push origin ${NOTES_REF}`);
  return exitCode;
}

async function find(repo: Repo, options: AttestOptions): Promise<{ forge?: Forge; landings: Landing[] }> {
  const commit = resolveCommit(repo, options.commit);
  if (!commit) throw new GatesError(`"${options.commit}" names no commit here`, 'Check the name, or run: git fetch');
  // A push that makes a branch has zeros here, and a forced one a commit that is gone.
  const since = options.since ? resolveCommit(repo, options.since) : undefined;
  const parent = resolveCommit(repo, `${commit}^`);
  const hasReviewers = parent && landedState(repo, { commit, before: parent }).policy.approval.reviewers.length > 0;
  const forge = hasReviewers || isOnForge() ? openForge() : undefined;
  hideTokens();
  return { forge, landings: await findLandings(repo, forge, commit, since) };
}

async function test(repo: Repo, landings: readonly Landing[]) {
  hideCommandFiles();
  const evidence: string[] = [];
  let exitCode = 0;
  for (const landing of landings) {
    const tested = await testLanding(repo, landing, isOnGithub());
    evidence.push(...tested.evidence);
    const findings = tested.results.flatMap((result) => resultFindings(result));
    if (findings.length > 0) say(formatFindings(findings));
    if (tested.results.some(({ state }) => state !== 'passed')) exitCode = 1;
  }
  return { evidence, exitCode };
}

const isOnGithub = () => Boolean(process.env.GITHUB_ACTIONS);
const say = (text: string) => print(isOnGithub() ? asPlainText(text) : text);
