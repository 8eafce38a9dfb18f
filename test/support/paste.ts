import { assertMentions, assertPassed } from './assert.ts';
import type { TestRepo } from './repo.ts';
import type { Result } from './sandbox.ts';

/** Runs the command that a message printed, as a user who pastes it into a shell. */
export function paste(repo: TestRepo, message: Result, command: RegExp, cwd = repo.root) {
  assertMentions(message, command);
  return assertPassed(repo.run('bash', ['-c', command.exec(message.output)[0]], { cwd }));
}
