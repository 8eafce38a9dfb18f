// The config whose checks a branch must pass, and what to tell the user when it is not the one in their checkout.
import { configAt } from '../branch/policy.ts';
import type { BranchState } from '../branch/state.ts';
import { CONFIG_PATH } from '../config/paths.ts';
import type { Config } from '../config/schema.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import { uncoveredSource } from '../gates/affected.ts';
import { approvedConfig, hasSameChecks } from '../gates/config.ts';
import type { Repo } from '../git/repo.ts';
import { shellQuote } from '../lib/text.ts';

const editsConfig = ({ changes }: BranchState) => changes.some(({ path }) => path === CONFIG_PATH);

/** The target's config, with the branch's own checks if a person has approved that edit. */
export function configInForce(repo: Repo, state: BranchState): Config {
  return approvedConfig(state, editsConfig(state) ? configAt(repo, state.range.tree).config : undefined);
}

/** The findings about the checks, with what their config means for this branch. */
export function explainChecks(repo: Repo, state: BranchState, config: Config, evidence: Finding[]): Finding[] {
  return [...explainOtherChecks(repo, state, config, evidence), ...uncoveredSource(config.checks, state.changes)];
}

/** The evidence findings, with an explanation if they block on checks that differ from the branch's own. */
function explainOtherChecks(repo: Repo, state: BranchState, config: Config, evidence: Finding[]): Finding[] {
  const { target, base, tree } = state.range;
  const own = configAt(repo, tree).config;
  if (!target || !evidence.some(blocks) || (own && hasSameChecks(own, config))) return evidence;
  if (editsConfig(state)) {
    // `git gates check` would run the edited checks, so suggesting it would send the user round in a loop.
    const fix = `The checks of ${target.label} apply until the edit to ${CONFIG_PATH} is approved. Undo it, or have a person run: git gates approve`;
    return evidence.map((finding) => (blocks(finding) ? { ...finding, fix } : finding));
  }
  if (target.commit === base) return evidence;
  // The target's newer checks may need files that the branch does not have yet.
  const behind: Finding = {
    code: 'config/behind',
    severity: 'note',
    path: CONFIG_PATH,
    message: `the checks that apply are those of ${target.label}, which changed them after this branch began`,
    fix: `Bring them in: git merge ${shellQuote(target.label)}`,
  };
  return [...evidence, behind];
}
