// The one-time token of `approval.prompt`. The hook puts it into the command that the person is asked about, so the
// command has it only after their yes. The agent never sees it, and only its digest is stored.
import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PROMPT_TOKEN_FILE } from '../config/paths.ts';
import type { Repo } from '../git/repo.ts';
import { GatesError, tryOrUndefined } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';
import { sha256 } from '../lib/hash.ts';
import { type Answer, acceptAll } from './answer.ts';
import { branchMovedError } from './branches.ts';
import { type Waiting, waitingDigest } from './waiting.ts';

/** A worktree has one token at most. The agent's next hook of any kind revokes it, so a no leaves it unusable. */
export function issueToken(repo: Repo, listDigest: string): string {
  const token = randomBytes(16).toString('hex');
  writeAtomic(join(repo.gitDir, PROMPT_TOKEN_FILE), `${sha256(token)} ${listDigest}`);
  return token;
}

/** Uses up the token, and returns the answer that it was issued for. */
export function redeemToken(waiting: Waiting, token: string): Answer {
  const file = join(waiting.branch.repo.gitDir, PROMPT_TOKEN_FILE);
  const [issued, listDigest] = tryOrUndefined(() => readFileSync(file, 'utf8'))?.split(' ') ?? [];
  rmSync(file, { force: true });
  const { prompt, signed } = waiting.state.policy.approval;
  if (!prompt || signed || issued !== sha256(token)) {
    throw new GatesError(
      'No person said yes to this call, so nothing was recorded',
      'Ask a person to run, in their own terminal: git gates approve',
    );
  }
  const answer = acceptAll(waiting);
  if (waitingDigest(waiting, answer.accepted) !== listDigest)
    throw branchMovedError(waiting.branch, 'The list changed');
  return answer;
}
