import { generatedIndexChanges } from '../adr/gate.ts';
import { type PlanRecord, recordPath } from '../approval/record.ts';
import type { Standing } from '../approval/standing.ts';
import type { Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { isPlanOptional } from '../modes/verdict.ts';
import { blocks, type Finding } from '../report/finding.ts';
import { judgeScope } from '../scope/gate.ts';
import { editedTests, untouchedEntries } from '../scope/notes.ts';
import { workspaceLocks } from '../scope/workspaces.ts';

/** Gathers what the scope gate needs from git, and adds what the records themselves have to say. */
export function scopeFindings(repo: Repo, standing: Standing, config: Config): Finding[] {
  const { range, changes, approvals, rejections, adopting } = standing;
  const outside = judgeScope({
    changes,
    approvals,
    adopting,
    // A person's no holds for a small change too.
    planOptional: rejections.length === 0 && isPlanOptional(standing),
    exempt: config.scope.exempt,
    workspaceLocks: workspaceLocks(repo, range.tree, changes),
    generatedIndexes: generatedIndexChanges(repo, { dirs: config.adr.dirs, changes }),
  });
  return [
    ...(outside.some(blocks) ? rejections.map(rejected) : []),
    ...outside,
    ...approvals.flatMap(conditionsOf),
    ...editedTests(repo, range, changes),
    ...untouchedEntries(changes, approvals),
  ];
}

function rejected({ id, plan, by, reason }: PlanRecord): Finding {
  return {
    code: 'approval/rejected',
    severity: 'block',
    path: recordPath(id),
    message: `${by} rejected the plan "${plan.title}": ${reason}`,
    fix: 'Revise the plan, then have a person run: git gates plan approve',
  };
}

function conditionsOf({ id, conditions = [] }: PlanRecord): Finding[] {
  return conditions.map((condition) => ({
    code: 'approval/conditions',
    severity: 'warn',
    path: recordPath(id),
    message: `approved on condition: ${condition}`,
  }));
}
