// The verdict of `verify`, for the command and the public API.
import type { BranchState } from '../branch/state.ts';
import type { Finding } from '../findings/finding.ts';
import type { VerifyOptions } from '../findings/json/verdict.ts';
import type { Repo } from '../git/repo.ts';
import { commitState } from './local.ts';
import { judge, type Verdict, type VerdictOptions } from './verdict.ts';

const CHECKS_SKIPPED: Finding = {
  code: 'evidence/skipped',
  severity: 'note',
  message: 'no check was run, as --skip-checks asks',
};

export function evidenceSourceFor({ skipChecks, trailersOnly }: VerifyOptions): VerdictOptions['evidence'] {
  return skipChecks ? 'required-trailers' : trailersOnly ? 'trailers' : 'run';
}

export function verifyCommit(repo: Repo, options: VerifyOptions, { quiet }: { quiet: boolean }): Promise<Verdict> {
  return verifyState(repo, commitState(repo, options.tip ?? 'HEAD', options.base), { ...options, quiet });
}

export async function verifyState(
  repo: Repo,
  state: BranchState,
  options: VerifyOptions & Pick<VerdictOptions, 'quiet' | 'isDeferred'>,
): Promise<Verdict> {
  const { quiet, isDeferred } = options;
  const verdict = await judge(repo, state, {
    evidence: evidenceSourceFor(options),
    testLanded: true,
    // In CI the commits are published already.
    upload: process.env.CI ? undefined : { by: 'status' },
    quiet,
    isDeferred,
  });
  return options.skipChecks ? { ...verdict, findings: [...verdict.findings, CHECKS_SKIPPED] } : verdict;
}
