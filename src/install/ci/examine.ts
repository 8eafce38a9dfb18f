// Finds what would keep a CI job from running, or from reading reviews.
import { CONFIG_PATH } from '../../config/paths.ts';
import type { Config } from '../../config/schema.ts';
import type { Finding } from '../../findings/finding.ts';
import type { Repo } from '../../git/repo.ts';
import { unlessGatesError } from '../../lib/error.ts';
import { readUserFile } from '../user-file.ts';
import { PIPELINE_PATH, type WorkflowRule, workflowRules } from './gitlab-pipeline.ts';
import { followsReviews, installedCiProviders, JOB_PATHS } from './jobs.ts';

const ALLOWING_RULE = '- if: $CI_PIPELINE_SOURCE == "merge_request_event"';

const warning = (path: string, message: string, fix: string): Finding => ({
  code: 'install/ci',
  severity: 'warn',
  path,
  message,
  fix,
});

export function examineCi(repo: Repo, config: Config): Finding[] {
  const providers = installedCiProviders(repo);
  const findings: Finding[] = [];
  if (config.approval.reviewers.length > 0) {
    for (const provider of providers.filter((each) => !followsReviews(repo, each))) {
      const fix = `Upgrade it: git gates install --ci ${provider}`;
      findings.push(warning(JOB_PATHS[provider], 'this job does not follow the reviews of approval.reviewers', fix));
    }
    if (providers.length === 0) {
      const message = 'with reviewers, unplanned work can be pushed, and no CI job asks for their review';
      findings.push(warning(CONFIG_PATH, message, 'Add one: git gates install --ci github (or gitlab)'));
    }
  }
  const pipeline = providers.includes('gitlab') ? readUserFile(repo, PIPELINE_PATH) : undefined;
  const rules = pipeline ? unlessGatesError(() => workflowRules(pipeline)) : undefined;
  if (rules && !allowsMergeRequests(rules)) {
    const message = 'its workflow rules may allow no merge request pipeline, and then the gates job never runs';
    findings.push(warning(PIPELINE_PATH, message, `Make this the first of the workflow's rules: ${ALLOWING_RULE}`));
  }
  return findings;
}

/** The first rule that matches decides. One that matches only some merge requests leaves the others to the next. */
function allowsMergeRequests(rules: readonly WorkflowRule[]): boolean {
  const deciding = rules.find((rule) => !rule.changes && !rule.exists && alwaysHolds(rule.if));
  return deciding !== undefined && deciding.when !== 'never';
}

/** Null where a merge request's pipeline does not have the variable. */
const VARIABLES: Record<string, string | null> = {
  CI_PIPELINE_SOURCE: 'merge_request_event',
  CI_MERGE_REQUEST_ID: '1',
  CI_MERGE_REQUEST_IID: '1',
  CI_COMMIT_BRANCH: null,
  CI_COMMIT_TAG: null,
};
const COMPARISON = /^\$(\w+)(?:\s*([=!]=)\s*(?:"([^"]*)"|'([^']*)'|null))?$/;

/** Whether a condition is true for every merge request. What this cannot read counts as not. */
function alwaysHolds(condition: string | undefined): boolean {
  if (condition === undefined) return true;
  const plain = condition.trim().replace(/\(([^()|&]*)\)/g, '$1');
  if (plain.includes('(')) return false;
  return plain.split('||').some((choice) => choice.split('&&').every(comparisonHolds));
}

function comparisonHolds(text: string): boolean {
  const [, name = '', operator, double, single] = COMPARISON.exec(text.trim()) ?? [];
  const value = Object.hasOwn(VARIABLES, name) ? VARIABLES[name] : undefined;
  if (value === undefined) return false;
  return operator ? (value === (double ?? single ?? null)) === (operator === '==') : value !== null;
}
