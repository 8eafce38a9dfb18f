// `git gates verify`: the verdict on a commit, for a terminal, a script or a CI job.
import { appendFileSync } from 'node:fs';
import { exitCodeOf } from '../findings/finding.ts';
import type { VerdictJson, VerifyOptions } from '../findings/json/verdict.ts';
import { checkoutAdvice, reviewSection, withAdvice } from '../forge/advice.ts';
import { describedPlanSection } from '../forge/described-plan.ts';
import { STATUS_NAME } from '../forge/forge.ts';
import { jobFolder } from '../forge/job-folder.ts';
import { numberInEnvironment } from '../forge/open.ts';
import { postStatus } from '../forge/status.ts';
import { onlyWaitsForReview, verifyRequest } from '../forge/verify.ts';
import { openRepo, type Repo, typedPath } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';
import { printable } from '../lib/text.ts';
import { describeError } from '../output/exit.ts';
import { annotation, annotations, asPlainText, hideCommandFiles } from '../output/github.ts';
import { markdownText } from '../output/markdown.ts';
import { print, printJson } from '../output/terminal.ts';
import { formatVerdict, verdictJson } from '../verdict/format.ts';
import { pullRequestSummary } from '../verdict/pull-request.ts';
import { allOption, type Command, command, jsonOption, pullRequestOption } from './command.ts';

const VERIFY_FORMATS = ['text', 'json', 'markdown', 'github'] as const;

export const verifyCommand: Command = command({
  usage: 'verify [tip]',
  summary: 'Give the verdict that a push would get',
  options: (parser) =>
    parser
      .positional('tip', { type: 'string', default: 'HEAD', describe: 'The commit to judge' })
      .option('base', {
        type: 'string',
        requiresArg: true,
        describe: 'The target to judge against, such as origin/main',
      })
      .option('trailers-only', { type: 'boolean', describe: "Run no check: go by the tip's trailers" })
      .option('skip-checks', {
        type: 'boolean',
        conflicts: 'trailers-only',
        describe: "Judge all but the checks, and run none of the tip's code",
      })
      .option('pull-request', pullRequestOption("Count its reviews, read from the forge that CI's variables name"))
      .option('format', {
        choices: VERIFY_FORMATS,
        requiresArg: true,
        describe: 'markdown: a summary for the pull request; github: annotations, and the summary on the job',
      })
      .option('summary', { type: 'string', requiresArg: true, describe: 'Also write the Markdown summary to a file' })
      .option('all', allOption)
      .option('json', jsonOption)
      // These three are for .gates/ci.sh, which always comes with the same version.
      .option('job', { type: 'string', hidden: true })
      .option('queued', { type: 'boolean', hidden: true })
      .option('post-status', { type: 'string', hidden: true }),
  run: (options) => verify(options),
});

interface VerifyFlags extends VerifyOptions {
  pullRequest?: number;
  format?: (typeof VERIFY_FORMATS)[number];
  summary?: string;
  all?: boolean;
  json?: boolean;
  job?: string;
  queued?: boolean;
  postStatus?: string;
}

async function verify(options: VerifyFlags): Promise<number> {
  const { json, format = json ? 'json' : 'text', postStatus: conclusion } = options;
  if (json && format !== 'json') throw new GatesError('Name one format only');
  if (conclusion !== undefined) return setStatus(options, conclusion);
  if (format === 'github') return verifyOnGithub(options);
  const { verdict, text, summary, exitCode } = await judgeAndSummarize(openRepo(), options);
  if (format === 'json') printJson<VerdictJson>(verdictJson(verdict));
  else print(format === 'markdown' ? summary() : text(options.all));
  return exitCode;
}

async function setStatus({ tip = '', queued }: VerifyFlags, conclusion: string): Promise<number> {
  const { state, description } = await postStatus(openRepo(), { commit: tip, conclusion, queued });
  print(`${STATUS_NAME} is now ${state}: ${description}`);
  return 0;
}

async function verifyOnGithub(options: VerifyFlags): Promise<number> {
  const jobSummary = process.env.GITHUB_STEP_SUMMARY;
  hideCommandFiles();
  try {
    const { verdict, text, summary, exitCode } = await judgeAndSummarize(openRepo(), options);
    print([asPlainText(text(true)), ...annotations(verdict.findings)].join('\n'));
    if (jobSummary) appendFileSync(jobSummary, `${summary()}\n`);
    return exitCode;
  } catch (error) {
    // An error may quote the branch's files too.
    print(annotation('error', { title: 'The gates could not decide' }, describeError(error)));
    return 2;
  }
}

async function judgeAndSummarize(repo: Repo, options: VerifyFlags) {
  const job = options.job === undefined ? undefined : jobFolder(options.job);
  // Progress lines name a check's command, which GitHub's runner could take for a workflow command.
  const outcome = await verifyRequest(repo, { ...options, job, quiet: options.format === 'github' });
  const number = options.pullRequest ?? numberInEnvironment();
  const reader = number === undefined ? undefined : { number, setup: job?.readText('setup').trim() };
  const verdict = reader ? withAdvice(outcome, reader) : outcome.verdict;
  const advice = reader ? checkoutAdvice(outcome, reader).map(printable) : [];

  const text = (showAll?: boolean) => [formatVerdict(verdict, verdict.decision, showAll), ...advice].join('\n');
  const summary = () => {
    const plan = describedPlanSection(repo, verdict.branchState, outcome.answer?.pullRequest.description ?? '');
    const sections = [...plan, ...reviewSection(outcome)];
    return [pullRequestSummary(verdict, outcome.evidence(), sections), ...advice.map(markdownText)].join('\n\n');
  };
  if (options.summary) writeAtomic(typedPath(options.summary), `${summary()}\n`);
  // A job's first step lets it go on to the checks, whose results the reviewer should see. Its last step gives the verdict.
  const goesOn = job && options.skipChecks && onlyWaitsForReview(outcome);
  return { verdict, text, summary, exitCode: goesOn ? 0 : exitCodeOf(verdict.findings) };
}
