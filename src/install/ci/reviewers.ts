// The setting `approval.reviewers`, from the flag or by asking.
import type { Config } from '../../config/schema.ts';
import { ask } from '../../output/ask.ts';
import type { Setting } from '../config-file.ts';
import type { ExtraOptions } from '../extras.ts';

const QUESTION = 'Whose pull request review should count as an approval? Their logins, or Enter for nobody:';

export async function chooseReviewers(existing: Config | undefined, options: ExtraOptions): Promise<Setting[]> {
  const isOffered = options.mayAsk && options.ci?.length && !existing?.approval.reviewers.length;
  const typed = options.reviewers?.join(',') ?? (isOffered ? await ask(QUESTION) : '');
  const logins = typed
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((login) => login.replace(/^@/, ''));
  const isGiven = logins.length > 0 || options.reviewers !== undefined;
  return isGiven ? [[['approval', 'reviewers'], [...new Set(logins)]]] : [];
}
