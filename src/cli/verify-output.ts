import { openRepo } from '../git/repo.ts';
import { exitCodeOf } from '../report/finding.ts';
import { print, printJson } from '../report/output.ts';
import { formatVerdict, verdictJson } from '../verdict/format.ts';
import { judgeCommit } from '../verdict/local.ts';

interface VerifyOptions {
  tip: string;
  base?: string;
  trailersOnly?: boolean;
  json?: boolean;
}

export async function verify({ tip, base, trailersOnly, json }: VerifyOptions): Promise<number> {
  const verdict = await judgeCommit(openRepo(), tip, base, { evidence: trailersOnly ? 'trailers' : 'run' });
  if (json) printJson(verdictJson(verdict));
  else print(formatVerdict(verdict, verdict.decision));
  return exitCodeOf(verdict.findings);
}
