// The rules about the config: which checks apply, and which configs must not land.
import type { StoredConfig } from '../branch/policy.ts';
import type { BranchState } from '../branch/state.ts';
import { CONFIG_PATH, SIGNERS_PATH } from '../config/paths.ts';
import type { Config } from '../config/schema.ts';
import type { Finding } from '../findings/finding.ts';
import type { Terms } from '../records/record.ts';
import { hasSigner } from '../records/signature.ts';
import { judgeScope } from './scope.ts';

/** The config that a branch brings with it. */
export interface OwnConfig extends StoredConfig {
  /** The text of the allowed_signers file beside it. */
  signers: () => string;
}

/**
 * Which checks apply: the target's, unless the branch edits the config. A branch that is merely behind its target gets
 * the target's newer checks. An edit can change what is checked, but every other setting stays the target's.
 */
export function applicableConfig(policy: Config, edited: Config | undefined): Config {
  return edited ? { ...policy, checks: edited.checks, isolate: edited.isolate, adr: edited.adr } : policy;
}

/** The config that the gates enforce: the branch's edit counts only once a person has approved it. */
export function approvedConfig(
  { policy, changes, approvals }: Pick<BranchState, 'policy' | 'changes'> & { approvals: readonly Terms[] },
  own: Config | undefined,
): Config {
  const edit = changes.find(({ path }) => path === CONFIG_PATH);
  const isApproved = edit && judgeScope({ changes: [edit], approvals, exempt: [] }).length === 0;
  return applicableConfig(policy, isApproved ? own : undefined);
}

export function hasSameChecks(a: Config, b: Config): boolean {
  return JSON.stringify([a.checks, a.isolate]) === JSON.stringify([b.checks, b.isolate]);
}

/** A config that would lock everyone out must not land. */
export function judgeConfig({ config, problem, signers }: OwnConfig): Finding[] {
  if (problem) {
    return [
      { code: 'config/invalid', severity: 'block', path: CONFIG_PATH, message: problem.message, fix: problem.fix },
    ];
  }
  if (!config?.approval.signed || hasSigner(signers())) return [];
  return [
    {
      code: 'config/no-signer',
      severity: 'block',
      path: SIGNERS_PATH,
      message: 'the config asks for signed approvals, but no signer is listed',
      fix: `Add a signer, and commit: echo "$(git config user.email) $(cat ~/.ssh/id_ed25519.pub)" >> ${SIGNERS_PATH}`,
    },
  ];
}
