// With `approval.prompt`, has Claude Code ask the person about a bare `git gates approve`. Their yes is the approval.

import { acceptAll } from '../approval/answer.ts';
import { checkedOutBranch } from '../approval/branches.ts';
import { issueToken } from '../approval/token.ts';
import { formatItems, formatPlans, headline } from '../approval/view.ts';
import { type Waiting, waitingDigest, withWaiting } from '../approval/waiting.ts';
import type { Repo } from '../git/repo.ts';
import { count } from '../lib/text.ts';
import { widthOf } from '../lib/width.ts';
import { deny, type HookInput, type Reply } from '../vendors/vendor.ts';

// Claude Code shows only this much of a hook's reason in 80 columns, but all of the command. What a person cannot see
// must not be approved, so a longer list goes into the command as comments.
const PROMPT_LINES = 8;
const PROMPT_COLUMNS = 76;
/** Claude Code cuts a hook's text at 10,000 characters. */
const MAX_LIST_LENGTH = 9000;
const IN_A_TERMINAL = 'ask the person to run, in their own terminal: git gates approve';

/** Anything more, such as a second command or a flag, is refused, so that the person's yes covers nothing else. */
export const isBareApprove = ({ tool }: HookInput): boolean =>
  tool?.kind === 'shell' && /^\s*git +gates +approve\s*$/.test(tool.command);

export function promptForApproval(repo: Repo): Promise<Reply> {
  return withWaiting(checkedOutBranch(repo), { offline: true }, (waiting) => {
    const { accepted } = acceptAll(waiting);
    if (accepted.length === 0) return deny(nothingToAsk(waiting));
    const left = waiting.items.length - accepted.length;
    const lines = [
      ...formatPlans({ ...waiting, items: accepted }),
      headline(waiting),
      formatItems(accepted, { columns: PROMPT_COLUMNS }),
      ...(left > 0 ? [`Left out: ${count(left, 'suggested, untracked or declined file')}.`] : []),
      'Yes approves all. For diffs, or to pick, use a terminal: git gates approve',
    ].flatMap((text) => text.split('\n').filter(Boolean));
    const list = lines.join('\n');
    if (list.length > MAX_LIST_LENGTH) return deny(`Too much is waiting to show in a prompt, so ${IN_A_TERMINAL}`);
    const command = `git gates approve --token ${issueToken(repo, waitingDigest(waiting, accepted))}`;
    const height = lines.reduce((sum, line) => sum + Math.ceil(widthOf(line) / PROMPT_COLUMNS), 0);
    if (height <= PROMPT_LINES) return { permission: { decision: 'ask', reason: list, command } };
    const reason = `Yes approves the whole list in the command above, which scrolls. It starts:\n${list}`;
    return { permission: { decision: 'ask', reason, command: [...lines.map(asComment), command].join('\n') } };
  });
}

/** The text is users', and Claude Code parses a command before a shell does, so it keeps no shell syntax. */
const asComment = (line: string) => `# ${line.replace(/[`$|;&<>'"\\!]/g, '·')}`;

function nothingToAsk({ items }: Waiting): string {
  if (items.length === 0) return 'Nothing is waiting for approval. To see where things stand: git gates status';
  const list = formatItems(items, { perGroup: 10 });
  return `A prompt cannot approve suggested, untracked or declined files:\n${list}\nAdd the new files that belong to the task to git. For the rest, ${IN_A_TERMINAL}`;
}
