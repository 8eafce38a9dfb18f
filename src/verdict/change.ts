// The rules about a net diff and its approvals. They are pure: the verdict gathers the facts from git, the audit from
// history, and both call `judgeChange`. So a rule that is added here applies to push, verify, status and audit alike.

import { findAllowances, readsForAllowances } from '../allow/allow.ts';
import type { Finding } from '../findings/finding.ts';
import { approvedConfig, judgeConfig } from '../gates/config.ts';
import { judgeDefinitions, readsForDefinitions } from '../gates/definitions.ts';
import { derivedFileSources, generatedIndexes, workspaceLocks } from '../gates/derived-files.ts';
import type { ChangeFacts, Contents } from '../gates/facts.ts';
import { isUnplanned, judgeScope } from '../gates/scope.ts';
import { isPlanOptional } from '../modes/index.ts';
import { type PlanRecord, recordPath } from '../records/record.ts';
import { rejectedPlans, rejectionText, withDeclines } from '../records/task.ts';
import { judgeDisabledTests, testBlobsToRead } from '../test-guard/disabled.ts';

interface Rule {
  /** The objects whose content the rule needs, each as an id or as `TREE:path`. */
  reads?: (facts: ChangeFacts<PlanRecord>) => string[];
  judge: (facts: ChangeFacts<PlanRecord>, contents: Contents) => Finding[];
}

const RULES: Rule[] = [
  { judge: ({ own }) => judgeConfig(own) },
  { reads: readsForScope, judge: judgeAgainstPlans },
  { reads: testBlobsToRead, judge: judgeDisabledTests },
  { judge: ({ approvals }) => approvals.flatMap(conditionWarnings) },
];

/** What the caller must read before `judgeChange`. Asking first lets it read everything in one batch. */
export function objectsToRead(facts: ChangeFacts<PlanRecord>): string[] {
  return RULES.flatMap(({ reads }) => reads?.(facts) ?? []);
}

export function judgeChange(facts: ChangeFacts<PlanRecord>, contents: Contents): Finding[] {
  return RULES.flatMap(({ judge }) => judge(facts, contents));
}

const adrFolders = (facts: ChangeFacts) => approvedConfig(facts, facts.own.config).adr.dirs;

export function readsForScope(facts: ChangeFacts): string[] {
  return [
    ...derivedFileSources(facts, adrFolders(facts)),
    ...readsForAllowances(facts, adrFolders(facts)),
    ...readsForDefinitions(facts),
  ];
}

/** The scope rule alone. It needs no record, so it can also say what a proposal would leave outside. */
export function judgeTerms(facts: ChangeFacts, contents: Contents): Finding[] {
  const aboutFiles = judgeScope({
    ...facts,
    ...findAllowances(facts, adrFolders(facts), contents),
    enforce: facts.policy.scope.enforce,
    planOptional: isPlanOptional(facts),
    exempt: facts.policy.scope.exempt,
    workspaceLocks: workspaceLocks(facts, contents),
    generatedIndexes: generatedIndexes(facts, adrFolders(facts), contents),
  });
  const outside = new Set(aboutFiles.filter(isUnplanned).map(({ path }) => path));
  return [...aboutFiles, ...judgeDefinitions(facts, contents).filter(({ path }) => !outside.has(path))];
}

function judgeAgainstPlans(facts: ChangeFacts<PlanRecord>, contents: Contents): Finding[] {
  const findings = judgeTerms(facts, contents);
  if (!findings.some(isUnplanned)) return findings;
  return [...rejectedPlans(facts).map(rejectionFinding), ...withDeclines(findings, facts.rejections)];
}

function rejectionFinding(record: PlanRecord): Finding {
  return {
    code: 'approval/rejected',
    severity: 'block',
    path: recordPath(record.id),
    message: rejectionText(record),
    fix: 'Revise the plan, then have a person run: git gates approve',
  };
}

function conditionWarnings({ id, conditions = [] }: PlanRecord): Finding[] {
  return conditions.map((condition) => ({
    code: 'approval/conditions',
    severity: 'warn',
    path: recordPath(id),
    message: `approved on condition: ${condition}`,
  }));
}
