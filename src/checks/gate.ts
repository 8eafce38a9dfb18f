// The evidence gate: every check must pass on the tree that is pushed, unless it is skipped or waived.
import { type Range, realBase } from '../branch/range.ts';
import { withPrerequisites } from '../config/check-order.ts';
import type { Config } from '../config/schema.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import { skippedNotes } from '../gates/affected.ts';
import { judgeClaims } from '../gates/evidence.ts';
import { trailerValues } from '../git/commit.ts';
import type { Repo } from '../git/repo.ts';
import { shellQuote } from '../lib/text.ts';
import { duration } from '../output/progress.ts';
import { EVIDENCE_KEY } from '../records/trailers.ts';
import { failsOn } from './control.ts';
import { resultFindings } from './format.ts';
import type { ProvenResult } from './result.ts';
import { checkTree } from './run.ts';
import { liveRuns } from './runs/queue.ts';
import { findUnaffected } from './skip.ts';
import { openStore } from './store.ts';
import { findSteeredPass, findUnclonable } from './unrepeatable.ts';

export interface EvidenceOptions {
  /** A commit's id, or undefined for uncommitted work. */
  tip: string | undefined;
  tree: string;
  /** What the tree is compared with. Without it, no check is skipped. */
  range?: Range;
  config: Pick<Config, 'checks' | 'isolate' | 'parallel' | 'requireTrailer'>;
  /** `run`: a stored pass or a run now. `stored` and `trailers` run nothing, and look only at stored results or at the tip's trailers. */
  source: 'run' | 'stored' | 'trailers';
  /** Another gate blocks already, so no check is run, and only known failures are listed. */
  isBlocked?: boolean;
  /** Give a slow check's known failure, and do not run it again. */
  answersAtOnce?: boolean;
  /** The checks that a person has waived. */
  waived?: readonly string[];
  /** Show no progress. */
  quiet?: boolean;
}

/** What is wrong with one check. */
interface Problem {
  name: string;
  findings: Finding[];
  /** Given if it has failed. */
  failure?: Partial<Pick<ProvenResult, 'timedOut' | 'how'>>;
}

export async function judgeEvidence(repo: Repo, options: EvidenceOptions): Promise<Finding[]> {
  const { tip, tree, range, config, source, waived = [], quiet } = options;
  if (Object.keys(config.checks).length === 0) return [];
  const request = { ...config, tree, commit: tip, base: range && realBase(range), quiet };
  const required = Object.keys(config.checks).filter((name) => !waived.includes(name));
  const skipped = findUnaffected(repo, request, range).filter((name) => required.includes(name));
  const names = required.filter((name) => !skipped.includes(name));

  const values = tip ? trailerValues(repo, tip, EVIDENCE_KEY) : [];
  const claimProblems = (name: string) => judgeClaims(values, tree, name, config.checks[name]?.run ?? '');
  const withoutPassingTrailer = names.filter((name) => claimProblems(name).length > 0);
  if (source === 'trailers') return [...withoutPassingTrailer.flatMap(claimProblems), ...skippedNotes(skipped)];

  const missingTrailer = tip && config.requireTrailer ? withoutPassingTrailer : [];
  const onlyKnown = missingTrailer.length > 0 || (source === 'run' && options.isBlocked);
  const mayRun = source === 'run' && !onlyKnown;
  let problems: Problem[] = [];
  if (mayRun) {
    const results = await checkTree(repo, { ...request, names, answersAtOnce: options.answersAtOnce });
    for (const result of results) {
      const isContradicted = result.state === 'failed' && claimProblems(result.name).length === 0;
      const findings = resultFindings(result).map((finding) => (isContradicted ? contradicted(finding) : finding));
      // Only a push makes a second run for this. In CI the variables come from the job's file.
      findings.push(...(await findSteeredPass(repo, request, result, options.answersAtOnce)));
      problems.push({ name: result.name, findings, failure: result.state === 'failed' ? result : undefined });
    }
  } else {
    const store = openStore(repo, request);
    problems = names.map((name) => {
      const exit = store.read(name)?.exit;
      const claims = claimProblems(name);
      const claimedFailure = claims.filter(({ code }) => code === 'evidence/failed');
      const lacksTrailer = missingTrailer.includes(name);
      if (exit)
        return {
          name,
          findings: lacksTrailer && claimedFailure.length > 0 ? claims : [storedFailure(name, exit)],
          failure: {},
        };
      if (lacksTrailer) return { name, findings: claims };
      if (exit === 0) return { name, findings: [] };
      return { name, findings: onlyKnown ? claimedFailure : [notRun(repo, name, store.key(name))] };
    });
  }

  const findings = range && names.length > 0 ? findUnclonable(repo, range.base, tree) : [];
  for (const { name, findings: own, failure } of problems.filter(({ name }) => !waived.includes(name))) {
    const target = failure && range?.target;
    const isShared = target && (await failsOn(repo, target.commit, request, name, whenToCompare(failure, mayRun)));
    const prerequisites = withPrerequisites(config.checks, [name]);
    const obstacle = problems.find(
      (each) => each.failure && waived.includes(each.name) && prerequisites.includes(each.name),
    );
    if (isShared) findings.push(...own.map((finding) => sharedWithTarget(finding, name, target.label)));
    else if (obstacle && !failure) findings.push(...own.map((finding) => behindWaived(finding, name, obstacle.name)));
    else findings.push(...own);
  }
  const needsStamp = tip && !onlyKnown && !findings.some(blocks) && withoutPassingTrailer.length > 0;
  // A skipped check still runs where another one needs it.
  const leftOut = skipped.filter((name) => !problems.some((problem) => problem.name === name));
  return [...findings, ...(needsStamp ? [unstamped(withoutPassingTrailer)] : []), ...skippedNotes(leftOut)];
}

/** When to find out whether the target fails too. */
function whenToCompare({ timedOut, how }: NonNullable<Problem['failure']>, mayRun: boolean) {
  // A second time-out would double a long wait.
  if (!mayRun || timedOut) return 'never';
  return how === 'reused' ? 'later' : 'now';
}

function sharedWithTarget(failure: Finding, name: string, target: string): Finding {
  const waive = `git gates waive evidence --check ${shellQuote(name)} --reason ${shellQuote(`It fails on ${target} too`)}`;
  return {
    ...failure,
    message: `${failure.message} (it fails on ${target} too)`,
    fix: `${failure.fix}\nIf this branch is not the cause, stop and ask a person to run: ${waive}`,
  };
}

/** A waiver covers only the check that it names. One that needs a waived check to pass first needs a waiver of its own. */
function behindWaived(finding: Finding, name: string, waived: string): Finding {
  const reason = shellQuote(`It runs after ${waived}, which is waived`);
  const waive = `git gates waive evidence --check ${shellQuote(name)} --reason ${reason}`;
  return {
    ...finding,
    fix: `The waiver for ${waived} does not cover ${name}. Get ${waived} to pass, or stop and ask a person to run: ${waive}`,
  };
}

function storedFailure(name: string, exit: number): Finding {
  const message = `${name} failed on this content with exit ${exit}`;
  return {
    code: 'evidence/failed',
    severity: 'block',
    message,
    fix: 'Fix the failure, then confirm it: git gates check',
  };
}

function notRun(repo: Repo, name: string, key: string): Finding {
  const run = liveRuns(repo).find(({ about }) => about.keys.includes(key));
  const message = run
    ? `${name} is still running on this content (started ${duration(Date.now() - run.started)} ago)`
    : `${name} has not run on this content`;
  const fix = `${run ? 'Wait for its result' : 'Run the checks'}: git gates check`;
  return { code: 'evidence/missing', severity: 'block', message, fix };
}

function contradicted(failure: Finding): Finding {
  return {
    ...failure,
    code: 'evidence/contradicted',
    severity: 'block',
    message: `the tip's trailer claims a pass, but ${failure.message}`,
  };
}

function unstamped(names: readonly string[]): Finding {
  return {
    code: 'evidence/unstamped',
    severity: 'note',
    message: `${names.join(', ')} passed, but the last commit's message does not record it`,
    fix: 'This blocks nothing. To record it for the audit: git gates stamp',
  };
}
