// The public API. Each function returns what its command prints with `--json`, prints nothing, and throws where the
// command would exit with 2.
import { resolve } from 'node:path';
import * as adrs from './adr/list.ts';
import * as history from './audit/audit.ts';
import { openPlanFile } from './branch/plan-file.ts';
import type { AdrListJson } from './findings/json/adr.ts';
import type { AuditOptions, AuditReport } from './findings/json/audit.ts';
import type { PlanJson } from './findings/json/plan.ts';
import type { VerdictJson, VerifyOptions } from './findings/json/verdict.ts';
import { openRepo } from './git/repo.ts';
import { planJson } from './plan/plan.ts';
import { verdictJson } from './verdict/format.ts';
import { verifyCommit } from './verdict/verify.ts';

export type { Decision, Finding, FindingCode, Severity } from './findings/finding.ts';
export type { AdrJson, AdrListJson, AdrStatus } from './findings/json/adr.ts';
export type { AuditedCommit, AuditOptions, AuditReport } from './findings/json/audit.ts';
export type { PlanEntry, PlanJson } from './findings/json/plan.ts';
export type { VerdictJson, VerifyOptions } from './findings/json/verdict.ts';

export interface InFolder {
  /** A folder of the repository; by default the current one. */
  cwd?: string;
}

export type Versioned<Result> = { version: 1 } & Result;

/** `git gates verify`: the verdict that a push of a commit would get. It runs the checks unless told not to. */
export async function verify({ cwd, ...options }: InFolder & VerifyOptions = {}): Promise<Versioned<VerdictJson>> {
  return asPrinted(verdictJson(await verifyCommit(openRepo(cwd), options, { quiet: true })));
}

/** `git gates plan show`: how a plan file is read. `file` is relative to `cwd`. */
export async function readPlan(file: string, { cwd }: InFolder = {}): Promise<Versioned<PlanJson>> {
  return asPrinted(planJson(openPlanFile(openRepo(cwd), resolve(cwd ?? '', file))));
}

/** `git gates adr list`: the decisions in force, all of them, or those of some statuses. */
export async function listAdrs(
  options: InFolder & { all?: boolean; status?: string[] } = {},
): Promise<Versioned<AdrListJson>> {
  return asPrinted(adrs.listAdrs(openRepo(options.cwd), options));
}

/** `git gates audit`: what was approved and tested in a range of commits. */
export async function audit(options: AuditOptions = {}): Promise<Versioned<AuditReport>> {
  return asPrinted(await history.buildReport(options));
}

/** Goes through JSON, so that the caller gets no undefined keys and no objects that are shared. */
function asPrinted<Result extends object>(result: Result): Versioned<Result> {
  return JSON.parse(JSON.stringify({ version: 1, ...result }));
}
